// The gRPC server: the Upscaler service, health and reflection.
#pragma once

#include <memory>
#include <string>

#include "daemon/rpc/courier.h"
#include "daemon/rpc/status.h"
#include "proto/unix_socket.h"

namespace ebbscale::daemon {

class Server {
 public:
  // The courier must outlive the engine, which may still be finishing a frame for a closed call.
  Server(const Served& served, Courier& courier, governor::Seconds stall_timeout,
         std::string secret);
  // Gives open calls a moment to end, and then cancels them.
  ~Server();

  void adopt(proto::Descriptor connection);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ebbscale::daemon
