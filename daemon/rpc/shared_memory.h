// Makes the memory that streams share with their clients, within a budget, and hands each file to
// whoever comes under its token to a socket of its own. proto/shared_slots.h says why.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "daemon/rpc/listener.h"
#include "proto/slot.h"

namespace ebbscale::daemon {

class SharedMemory {
 public:
  // For all streams together. A client can make the daemon touch all of its share.
  static constexpr std::size_t budget_bytes = std::size_t{1} << 30;

  struct Offer {
    std::vector<proto::Slot> slots;
    std::string token;
    std::shared_ptr<const proto::Descriptor>
        file;  // while kept: in the budget, and to be fetched once
  };

  // It must outlive every offer.
  explicit SharedMemory(const Access& access);

  const std::string& socket_id() const { return socket_id_; }
  // Nothing if the budget is spent, or the system refuses. Any thread may ask.
  std::optional<Offer> offer(const proto::FrameFormat& format);

 private:
  void hand_over(const proto::Descriptor& connection);

  std::atomic<std::size_t> used_bytes_ = 0;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const proto::Descriptor>> files_;  // by the fetcher's address
  std::string socket_id_;
  ClaimedSocket socket_;
  Listener listener_;
};

}  // namespace ebbscale::daemon
