// Accepts connections on a local socket, from allowed users only. gRPC cannot tell who a peer is,
// so the daemon accepts for itself and hands each connection over.
#pragma once

#include <functional>
#include <thread>

#include "daemon/rpc/access.h"
#include "proto/unix_socket.h"

namespace ebbscale::daemon {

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

  Listener(const ClaimedSocket& socket, Access access, Adopt adopt);
  ~Listener();

 private:
  void run() const;

  int socket_;
  Access access_;
  Adopt adopt_;
  std::thread thread_;
};

}  // namespace ebbscale::daemon
