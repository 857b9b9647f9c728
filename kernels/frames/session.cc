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
}

Session::~Session() { opencl().clFinish(lane_.queue.get()); }

std::size_t Session::shared_launches(int exit, int other) const {
  const auto& own = launches(exit);
  return std::ranges::mismatch(own, launches(other), &Launch::does_the_same_as).in1 - own.begin();
}

const Slot& Session::slot_with(std::span<const std::uint8_t> pixels) {
  if (pixels.size() != format_.bytes()) {
    throw std::invalid_argument("the pixels do not fit their format");
  }
  Slot& slot = own_slots_[history_ && history_->slot.frame == own_slots_[0].frame ? 1 : 0];
  if (!slot.frame) slot = proto::allocate_slot(format_);
  std::ranges::copy(pixels, slot.frame.get());
  return slot;
}

std::vector<std::uint8_t> Session::upscale(int exit, std::span<const std::uint8_t> pixels) {
  const Slot& slot = slot_with(pixels);
  FramePass(*this, exit, slot).finish();
  return {slot.picture.get(), slot.picture.get() + format_.doubled().bytes()};
}

const Session::Wrapped& Session::wrap(const Slot& slot) {
  if (const auto known = wrapped_.find(slot.frame.get()); known != wrapped_.end()) {
    return known->second;
  }
  const Device& device = lane_.device;
  return wrapped_[slot.frame.get()] = {
             slot, device.wrap(CL_MEM_READ_ONLY, slot.frame.get(), format_.bytes()),
             device.wrap(CL_MEM_READ_WRITE, slot.picture.get(), format_.doubled().bytes())};
}

std::vector<cl_mem> Session::places(const Wrapped& next, const Wrapped* last) {
  // Without history the search compares the frame with itself, and its result goes unused.
  if (!last) last = &next;
  std::vector places{next.frame.get(), next.picture.get(), last->frame.get(), last->picture.get()};
  if (network_.graph().uses_history()) {
    std::ranges::copy(lane_.arena.motion_buffers(motion_bytes(format_)),
                      std::back_inserter(places));
  }
  places.resize(static_cast<int>(Place::first_slot));
  std::ranges::copy(lane_.arena.tensors(tensors_), std::back_inserter(places));
  return places;
}

}  // namespace ebbscale::kernels
