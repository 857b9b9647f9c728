#include "kernels/network/launch_probe.h"

#include <numeric>

#include "proto/median.h"

namespace ebbscale::kernels {

LaunchProbe::LaunchProbe(ProgramCache& programs)
    : queue_(programs.device().make_queue()),
      loop_(programs, {{"busy_loop.cl"}}, {1, 1}),
      result_(programs.device().make_buffer(CL_MEM_WRITE_ONLY, sizeof(cl_uint))) {}

std::optional<LaunchProbe::Result> LaunchProbe::measure(
    const Series& series, const std::function<bool()>& abandon) const {
  std::vector<EventHandle> events;
  std::vector<Microseconds> generation, execution;
  const auto started = std::chrono::steady_clock::now();
  for (int done = 1; done <= series.kernels && !abandon(); ++done) {
    const auto began = std::chrono::steady_clock::now();
    loop_.set_argument(0, result_.get());
    loop_.set_argument(1, series.steps);
    events.push_back(loop_.enqueue(queue_.get(), {}));
    while (std::chrono::steady_clock::now() - began < series.generation) continue;
    generation.emplace_back(std::chrono::steady_clock::now() - began);
    if (done % series.count == 0 || done == series.kernels)
      check("clFlush", opencl().clFlush(queue_.get()));
  }
  check("clFinish", opencl().clFinish(queue_.get()));
  const Microseconds elapsed = std::chrono::steady_clock::now() - started;
  if (std::ssize(events) < series.kernels || abandon()) return std::nullopt;

  execution.reserve(events.size());
  for (const EventHandle& event : events) execution.emplace_back(interval_of(event).length());
  return Result{elapsed - std::reduce(execution.begin(), execution.end()),
                proto::median(generation), proto::median(execution)};
}

}  // namespace ebbscale::kernels
