// Accepts connections on a local socket, from allowed users only. gRPC cannot tell who a peer is,
// so the daemon accepts for itself and hands each connection over.
#pragma once

#include <functional>
#include <set>
#include <thread>
#include <vector>

#include "proto/unix_socket.h"

namespace ebbscale::daemon {

inline constexpr uid_t root_uid = 0;
inline constexpr uid_t android_shell_uid = 2000;  // elsewhere it is somebody's ordinary account

// An address that this process alone holds. Nobody can connect until a Listener starts.
class ClaimedSocket {
 public:
  // Refuses an address that a live daemon holds, and replaces a dead one's socket.
  explicit ClaimedSocket(proto::SocketAddress address);
  ClaimedSocket(const ClaimedSocket&) = delete;
  ClaimedSocket& operator=(const ClaimedSocket&) = delete;
  ~ClaimedSocket();

  const proto::SocketAddress& address() const { return address_; }
  int fd() const { return socket_.get(); }

 private:
  void lock_path();

  proto::SocketAddress address_;
  proto::Descriptor lock_;
  proto::Descriptor socket_;
};

class Listener {
 public:
  using Adopt = std::function<void(proto::Descriptor)>;

  // The daemon's own user, root and Android's shell are always allowed.
  Listener(const ClaimedSocket& socket, const std::vector<uid_t>& also_allowed, Adopt adopt);
  ~Listener();

 private:
  void run() const;

  int socket_;
  std::set<uid_t> allowed_;
  Adopt adopt_;
  std::thread thread_;
};

}  // namespace ebbscale::daemon
