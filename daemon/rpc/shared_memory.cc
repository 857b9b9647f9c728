#include "daemon/rpc/shared_memory.h"

#include <spdlog/spdlog.h>

#include <system_error>

#include "proto/proof.h"
#include "proto/shared_slots.h"

namespace ebbscale::daemon {

SharedMemory::SharedMemory(const Access& access)
    : socket_id_(proto::random_token()),
      socket_(proto::handover_address(socket_id_)),
      listener_(socket_, access, [this](proto::Descriptor connection) { hand_over(connection); }) {}

std::optional<SharedMemory::Offer> SharedMemory::offer(const proto::FrameFormat& format) {
  const std::size_t bytes = proto::slot_count * proto::slot_bytes(format);
  const std::scoped_lock lock(mutex_);
  if (used_bytes_ + bytes > budget_bytes) return std::nullopt;
  try {
    const std::shared_ptr<const proto::Descriptor> file(
        new proto::Descriptor(proto::make_slot_file(format)), [this, bytes](auto* given_up) {
          used_bytes_ -= bytes;
          delete given_up;
        });
    used_bytes_ += bytes;
    Offer offer{proto::map_slots(*file, format), proto::random_token(), file};
    std::erase_if(files_, [](const auto& entry) { return entry.second.expired(); });
    files_[proto::handover_address(offer.token).text()] = file;
    return offer;
  } catch (const std::runtime_error& error) {
    spdlog::warn("{}; the stream goes on without", error.what());
    return std::nullopt;
  }
}

void SharedMemory::hand_over(const proto::Descriptor& connection) {
  const std::scoped_lock lock(mutex_);
  const auto entry = files_.extract(proto::peer_address(connection));
  if (const auto file = entry ? entry.mapped().lock() : nullptr) {
    proto::send_descriptor(connection, *file);
  }
}

}  // namespace ebbscale::daemon
