// Hands connections to gRPC, up to a limit. Past it they go to a second server, which answers every
// call with the limit: a connection that was only closed would tell its client nothing.
#pragma once

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server.h>

#include <filesystem>
#include <map>
#include <memory>

#include "proto/unix_socket.h"

namespace ebbscale::daemon {

// Not for more than one thread.
class Connections {
 public:
  explicit Connections(grpc::Server& server);
  ~Connections();

  void adopt(proto::Descriptor connection);

 private:
  struct Refusals : grpc::CallbackGenericService {
    grpc::ServerGenericBidiReactor* CreateReactor(grpc::GenericCallbackServerContext*) override;
  };
  // gRPC does not say when it closes one, so each descriptor is kept with the socket that it named.
  using Sockets = std::map<int, std::filesystem::path>;

  grpc::Server& server_;
  Refusals refusals_;
  std::unique_ptr<grpc::Server> refuser_;
  Sockets served_, refused_;
};

}  // namespace ebbscale::daemon
