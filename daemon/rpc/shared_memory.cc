#include "daemon/rpc/shared_memory.h"

#include <poll.h>
#include <spdlog/spdlog.h>

#include <system_error>

#include "proto/proof.h"
#include "proto/shared_slots.h"

namespace ebbscale::daemon {
namespace {

// Others wait meanwhile. A client that misses it, or is kept waiting, goes on with bytes.
constexpr int token_patience_ms = 250;

}  // namespace

SharedMemory::SharedMemory(const Access& access)
    : socket_id_(proto::random_token()),
      socket_(proto::handover_address(socket_id_)),
      listener_(socket_, access, [this](proto::Descriptor connection) { hand_over(connection); }) {}

std::optional<SharedMemory::Offer> SharedMemory::offer(const proto::FrameFormat& format) {
  const std::size_t bytes = proto::slot_count * proto::slot_bytes(format);
  const std::scoped_lock lock(mutex_);
  if (used_bytes_ + bytes > budget_bytes) return std::nullopt;
  used_bytes_ += bytes;
  const std::shared_ptr<void> share(nullptr, [this, bytes](void*) { used_bytes_ -= bytes; });
  try {
    const auto file = std::make_shared<const proto::Descriptor>(proto::make_slot_file(format));
    Offer offer{proto::map_slots(*file, format, share), proto::random_token(), file};
    std::erase_if(files_, [](const auto& entry) { return entry.second.expired(); });
    files_[offer.token] = file;
    return offer;
  } catch (const std::runtime_error& error) {
    spdlog::warn("{}; the stream goes on without", error.what());
    return std::nullopt;
  }
}

void SharedMemory::hand_over(const proto::Descriptor& connection) {
  pollfd request{.fd = connection.get(), .events = POLLIN};
  poll(&request, 1, token_patience_ms);
  std::string token(proto::token_size, '\0');
  recv(connection.get(), token.data(), token.size(), MSG_DONTWAIT);
  const std::scoped_lock lock(mutex_);
  const auto entry = files_.extract(token);
  if (const auto file = entry ? entry.mapped().lock() : nullptr) {
    proto::send_descriptor(connection, *file);
  }
}

}  // namespace ebbscale::daemon
