#include "kernels/frames/session.h"

#include <algorithm>

#include "kernels/frames/frame_pass.h"

namespace ebbscale::kernels {

Session::Session(Lane& lane, const Network& network, const FrameFormat& format)
    : lane_(lane), network_(network), format_(format) {
  const Graph& graph = network.graph();
  const std::vector<Strip> strips = plan_strips(network.family(), graph, format, lane.arena);
  for (int exit = 1; exit <= graph.exit_count(); ++exit) {
    launches_.push_back(list_launches(network, format, strips, exit));
  }
  const int tallest = std::ranges::max(strips, {}, &Strip::rows).rows;
  tensors_ = slots_for(network.family(), graph, format, tallest);
  slots_.resize(graph.uses_history() ? 2 : 1);
  for (auto& [frame, picture] : slots_) {
    frame = lane.device.make_buffer(CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, format.bytes());
    picture = lane.device.make_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                      format.doubled().bytes());
  }
}

std::size_t Session::shared_launches(int exit, int other) const {
  const auto& own = launches(exit);
  return std::ranges::mismatch(own, launches(other), &Launch::does_the_same_as).in1 - own.begin();
}

std::vector<std::uint8_t> Session::upscale(int exit, std::span<const std::uint8_t> pixels) {
  std::vector<std::uint8_t> picture(format_.doubled().bytes());
  FramePass(*this, exit, pixels).finish(picture);
  return picture;
}

std::vector<cl_mem> Session::places(bool with_history) {
  // Without history the search compares the frame with itself, and its result goes unused.
  const Slots &next = slots_.front(), &last = with_history ? slots_.back() : next;
  std::vector places{next.frame.get(), next.picture.get(), last.frame.get(),
                     slots_.back().picture.get()};
  if (slots_.size() > 1) {
    std::ranges::copy(lane_.arena.motion_buffers(motion_bytes(format_)),
                      std::back_inserter(places));
  }
  places.resize(static_cast<int>(Place::first_slot));
  std::ranges::copy(lane_.arena.tensors(tensors_), std::back_inserter(places));
  return places;
}

void Session::remember() {
  std::ranges::reverse(slots_);
  has_history_ = true;
}

}  // namespace ebbscale::kernels
