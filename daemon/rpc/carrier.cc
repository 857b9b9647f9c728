#include "daemon/rpc/carrier.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "daemon/rpc/stream_settings.h"
#include "proto/packing.h"
#include "proto/shared_slots.h"

namespace ebbscale::daemon {

Carrier::Carrier(const proto::FrameFormat& format, v1::Transport asked, SharedMemory& shared_memory,
                 v1::Opened& opened)
    : transport_(asked == v1::TRANSPORT_PACKED_LUMA ? asked : v1::TRANSPORT_BYTES),
      format_(asked == v1::TRANSPORT_PACKED_LUMA ? format.luma_only() : format),
      pool_(std::make_shared<proto::SlotPool>(format_)) {
  if (!v1::Transport_IsValid(asked)) {
    throw std::invalid_argument("the transport is not one that the daemon knows");
  }
  if (auto offer =
          asked == v1::TRANSPORT_SHARED_MEMORY ? shared_memory.offer(format) : std::nullopt) {
    transport_ = asked;
    shared_ = std::move(offer->slots);
    offered_ = std::move(offer->file);
    v1::SharedMemory& memory = *opened.mutable_memory();
    memory.set_socket_id(shared_memory.socket_id());
    memory.set_token(offer->token);
    memory.set_slots(proto::slot_count);
    memory.set_slot_bytes(proto::slot_bytes(format));
    memory.set_picture_offset(proto::room_for(format));
  }
  opened.set_transport(transport_);
}

proto::SlotPool::Lease Carrier::take(const v1::Frame& frame) {
  if (transport_ != v1::TRANSPORT_BYTES && !frame.planes().empty()) {
    throw std::invalid_argument("only a frame that comes as bytes can have padded planes");
  }
  if (transport_ == v1::TRANSPORT_SHARED_MEMORY) {
    if (frame.slot() < shared_.size() && frame.pixels().empty()) {
      return std::make_shared<const proto::Slot>(shared_[frame.slot()]);
    }
    throw std::invalid_argument(fmt::format(
        "with shared memory a frame has no pixels, and names a slot below {}", shared_.size()));
  }
  proto::SlotPool::Lease slot = pool_->take();  // the call's window leaves some free
  std::uint8_t* to = slot->frame.get();
  if (transport_ == v1::TRANSPORT_PACKED_LUMA) {
    proto::unpack_luma(format_, frame.pixels(), {to, format_.bytes()});
  } else if (frame.planes().empty()) {
    require_frame_bytes(frame.pixels(), format_.bytes());
    std::memcpy(to, frame.pixels().data(), format_.bytes());
  } else {
    copy_planes(frame, to);
  }
  return slot;
}

void Carrier::copy_planes(const v1::Frame& frame, std::uint8_t* to) const {
  if (frame.planes_size() != format_.plane_count()) {
    throw std::invalid_argument(fmt::format("a frame places {} planes, but its layout has {}",
                                            frame.planes_size(), format_.plane_count()));
  }
  for (int i = 0; i < format_.plane_count(); ++i) {
    const proto::Plane plane = format_.plane(i);
    const std::uint64_t offset = frame.planes(i).offset(), stride = frame.planes(i).stride();
    if (stride < plane.row_bytes ||
        offset + stride * (plane.rows - 1) + plane.row_bytes > frame.pixels().size()) {
      throw std::invalid_argument(fmt::format(
          "plane {} has {} rows of {} bytes, which do not fit its offset and stride in {} bytes", i,
          plane.rows, plane.row_bytes, frame.pixels().size()));
    }
    plane.copy_into(to, reinterpret_cast<const std::uint8_t*>(frame.pixels().data()) + offset,
                    static_cast<std::ptrdiff_t>(stride));
  }
}

void Carrier::give(const proto::SlotPool::Lease& slot, v1::UpscaleReply& reply) {
  if (transport_ == v1::TRANSPORT_SHARED_MEMORY || reply.skipped()) return;
  history_ = slot;
  const std::span<const std::uint8_t> picture(slot->picture.get(), format_.doubled().bytes());
  std::string& pixels = *reply.mutable_frame()->mutable_pixels();
  if (transport_ == v1::TRANSPORT_PACKED_LUMA) {
    proto::pack_luma(format_.doubled(), picture, pixels);
  } else {
    pixels.assign(reinterpret_cast<const char*>(picture.data()), picture.size());
  }
}

}  // namespace ebbscale::daemon
