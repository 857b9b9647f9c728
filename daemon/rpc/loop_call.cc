#include "daemon/rpc/loop_call.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>

#include "daemon/experiment/frame_loop.h"
#include "daemon/experiment/run.h"
#include "daemon/rpc/stream_settings.h"
#include "daemon/rpc/telemetry.h"
#include "proto/ebbscale.pb.h"
#include "proto/limits.h"

namespace ebbscale::daemon {
namespace {

using thermal::Seconds;

// How often a call looks for whether its client is still there.
constexpr Seconds patience{0.2};
// Only a sample can end a run, so one without samples would heat the phone for ever.
constexpr Seconds longest_silence{15};

void check(const v1::LoopRequest& request, const StreamSpec& spec) {
  if (std::ranges::count(governor::policy_names, request.policy()) == 0) {
    throw std::invalid_argument(
        fmt::format("the policy must be one of {}", fmt::join(governor::policy_names, ", ")));
  }
  if (!proto::loop_duration_allowed(request.duration_s())) {
    throw std::invalid_argument("a run must last from a second to a day");
  }
  if (request.frames().empty() || request.frames_size() > proto::most_loop_frames) {
    throw std::invalid_argument(
        fmt::format("a run loops over 1 to {} frames", proto::most_loop_frames));
  }
  for (const std::string& frame : request.frames()) require_frame_bytes(frame, spec.format.bytes());
}

std::vector<kernels::Slot> frames_of(const v1::LoopRequest& request,
                                     const kernels::FrameFormat& format) {
  std::vector<kernels::Slot> frames;
  // A lone frame takes two slots, to be its own history.
  for (int i = 0; i < std::max(request.frames_size(), 2); ++i) {
    std::ranges::copy(request.frames(i % request.frames_size()),
                      frames.emplace_back(proto::allocate_slot(format)).frame.get());
  }
  // There and back, so that every frame follows on from the last.
  for (int i = request.frames_size() - 2; i > 0; --i) frames.push_back(frames[i]);
  return frames;
}

// All of the run but its samples.
v1::History heading(const Heat& heat, const RunLabel& label, const StreamSpec& spec) {
  v1::History run;
  describe(label, {}, run);
  describe(spec.model->name, spec.job, spec.format.width, *run.mutable_workload());
  const ClockReport clocks = heat.clocks();
  if (label.policy == governor::default_policy && !label.simulated && clocks.devices.empty()) {
    run.add_notes("the planner could set no clock: " +
                  (heat.label().policy == label.policy
                       ? clocks.note
                       : "the daemon was started with policy " + heat.label().policy));
  }
  return run;
}

}  // namespace

void run_loop(const Served& served, const v1::LoopRequest& request,
              const std::function<bool()>& gone,
              const std::function<void(const v1::History&)>& send) {
  StreamSpec spec = read_settings(request.settings(), served.models);
  check(request, spec);
  const auto stream = served.engine.open(spec);
  if (!stream) throw Busy(too_many_streams());
  spec.job.stream = *stream;

  ExperimentRun run({request.policy(), spec.job, request.cooled_to_c()},
                    Seconds(request.duration_s()));
  FrameLoop loop(served.engine, *stream);
  const auto running = served.heat.admit(run);
  if (!running) throw Busy("another experiment is running; try again when it has ended");

  RunLabel label = served.heat.label();
  label.policy = request.policy();
  v1::History part = heading(served.heat, label, spec);
  std::optional<Seconds> sent;
  bool shared = false;
  Seconds silence{};
  for (bool over = false; !over && !gone();) {
    over = run.over();
    const auto records =
        run.records().after(sent.value_or(Seconds(-1)), over ? Seconds(0) : patience);
    if (const std::string error = loop.error(); !error.empty()) throw std::runtime_error(error);
    if (records.size() == History::capacity) {
      throw std::runtime_error("the client fell two hours of samples behind");
    }
    silence = records.empty() ? silence + patience : Seconds(0);
    if (silence > longest_silence / std::min(served.heat.time_scale(), 1.0)) {
      throw std::runtime_error("the sensors have stopped answering, so the run was given up");
    }
    if (records.empty()) continue;
    if (!sent) loop.start(frames_of(request, spec.format), spec.job.fps, run.over());
    sent = records.back().time;
    for (const governor::Record& record : records) describe(label, record, *part.add_samples());
    if (!shared && served.engine.counts().streams > 1) {
      shared = true;
      part.add_notes("another stream was open during the run");
    }
    send(part);
    part.Clear();
  }
}

}  // namespace ebbscale::daemon
