#include "kernels/frames/frame_pass.h"

#include <algorithm>
#include <utility>

namespace ebbscale::kernels {

FramePass::FramePass(Session& session, int exit, const Slot& slot)
    : session_(session), queue_(session.lane_.queue.get()), exit_(exit), slot_(session.wrap(slot)) {
  const Session::Wrapped* last = std::exchange(session.history_, nullptr);
  has_history_ = last && last != &slot_;
  places_ = session.places(slot_, last);
}

// Writing a buffer from its own memory, or reading it there, is how OpenCL brings the two together.
// A map could overwrite a frame that was put there before it.
bool FramePass::upload(std::size_t bytes) {
  const std::size_t whole = session_.format().bytes();
  bytes = std::min(bytes, whole - uploaded_);
  if (bytes == 0) return false;
  check("clEnqueueWriteBuffer",
        opencl().clEnqueueWriteBuffer(queue_, slot_.frame.get(), CL_TRUE, uploaded_, bytes,
                                      slot_.slot.frame.get() + uploaded_, 0, nullptr, nullptr));
  uploaded_ += bytes;
  return uploaded_ < whole;
}

void FramePass::enqueue(std::size_t count) {
  for (count = std::min(count, remaining()); count > 0; --count) enqueue_rows(rows_left());
}

int FramePass::enqueue_rows(int rows) {
  upload();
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

bool FramePass::download(std::size_t bytes) {
  enqueue(remaining());
  const std::size_t whole = session_.format().doubled().bytes();
  bytes = std::min(bytes, whole - downloaded_);
  check("clEnqueueReadBuffer",
        opencl().clEnqueueReadBuffer(queue_, slot_.picture.get(), CL_TRUE, downloaded_, bytes,
                                     slot_.slot.picture.get() + downloaded_, 0, nullptr, nullptr));
  downloaded_ += bytes;
  if (downloaded_ < whole) return true;
  // The read can succeed after a kernel has failed, and would then show an older frame.
  for (const EventHandle& event : events_) {
    cl_int status = CL_COMPLETE;
    check("clGetEventInfo", opencl().clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                    sizeof status, &status, nullptr));
    if (status < 0) throw OpenClError("a kernel", status);
  }
  session_.history_ = &slot_;
  return false;
}

}  // namespace ebbscale::kernels
