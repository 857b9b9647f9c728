#include "kernels/frames/frame_pass.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ebbscale::kernels {
namespace {

void with_mapped(cl_command_queue queue, cl_mem buffer, cl_map_flags access, std::size_t offset,
                 std::size_t bytes, auto use) {
  void* mapped = create("clEnqueueMapBuffer", opencl().clEnqueueMapBuffer, queue, buffer, CL_TRUE,
                        access, offset, bytes, 0, nullptr, nullptr);
  use(mapped);
  check("clEnqueueUnmapMemObject",
        opencl().clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr));
}

void require_size(const FrameFormat& format, std::size_t bytes) {
  if (bytes != format.bytes()) throw std::invalid_argument("the pixels do not fit their format");
}

}  // namespace

FramePass::FramePass(Session& session, int exit)
    : session_(session),
      queue_(session.lane_.queue.get()),
      exit_(exit),
      has_history_(std::exchange(session.has_history_, false)),
      places_(session.places(has_history_)) {}

FramePass::FramePass(Session& session, int exit, std::span<const std::uint8_t> pixels)
    : FramePass(session, exit) {
  require_size(session.format(), pixels.size());
  upload(0, pixels);
}

void FramePass::upload(std::size_t offset, std::span<const std::uint8_t> bytes) {
  with_mapped(queue_, memory(Place::frame), CL_MAP_WRITE_INVALIDATE_REGION, offset, bytes.size(),
              [&](void* to) { std::memcpy(to, bytes.data(), bytes.size()); });
}

void FramePass::enqueue(std::size_t count) {
  for (count = std::min(count, remaining()); count > 0; --count) enqueue_rows(rows_left());
}

int FramePass::enqueue_rows(int rows) {
  const Launch& launch = launches()[enqueued_];
  cl_uint index = 0;
  const auto set = [&]<typename Value>(const Value& value) {
    if constexpr (std::is_same_v<Value, Place>) {
      launch.kernel->set_argument(index++, memory(value));
    } else if constexpr (std::is_same_v<Value, HasHistory>) {
      launch.kernel->set_argument(index++, cl_int{has_history_});
    } else {
      launch.kernel->set_argument(index++, value);
    }
  };
  for (const Launch::Argument& argument : launch.arguments) std::visit(set, argument);
  Tile part = launch.extent;
  part.rows = std::min(round_up(rows, launch.kernel->row_step()), rows_left());
  events_.push_back(launch.kernel->enqueue(queue_, part, next_row_));
  next_row_ += part.rows;
  if (rows_left() == 0) {
    ++enqueued_;
    next_row_ = 0;
  }
  return part.rows;
}

void FramePass::flush() { check("clFlush", opencl().clFlush(queue_)); }

std::chrono::nanoseconds FramePass::wait_for(std::size_t count) const {
  const EventHandle& event = events_.at(count - 1);
  cl_event last = event.get();
  check("clWaitForEvents", opencl().clWaitForEvents(1, &last));
  return interval_of(event).end;
}

void FramePass::leave_at(int exit) {
  if (enqueued_ + (next_row_ > 0) > session_.shared_launches(exit_, exit)) {
    throw std::logic_error("the frame has passed that exit");
  }
  exit_ = exit;
}

void FramePass::download(std::size_t offset, std::size_t bytes,
                         const std::function<void(std::span<const std::uint8_t>)>& read) {
  enqueue(remaining());
  with_mapped(queue_, memory(Place::picture), CL_MAP_READ, offset, bytes, [&](const void* from) {
    read({static_cast<const std::uint8_t*>(from), bytes});
  });
  if (offset + bytes < session_.format().doubled().bytes()) return;
  // The map can succeed after a kernel has failed, and would then show an older frame.
  for (const EventHandle& event : events_) {
    cl_int status = CL_COMPLETE;
    check("clGetEventInfo", opencl().clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                    sizeof status, &status, nullptr));
    if (status < 0) throw OpenClError("a kernel", status);
  }
  session_.remember();
}

void FramePass::finish(std::span<std::uint8_t> picture) {
  require_size(session_.format().doubled(), picture.size());
  download(0, picture.size(), [&](auto bytes) { std::ranges::copy(bytes, picture.begin()); });
}

}  // namespace ebbscale::kernels
