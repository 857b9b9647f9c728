// A gRPC channel to one daemon. Its headers are slow to compile, so few files include this.
#pragma once

#include <memory>
#include <stdexcept>

#include "proto/ebbscale.grpc.pb.h"
#include "proto/unix_socket.h"

namespace ebbscale::client {

struct CallFailed : std::runtime_error {
  CallFailed(grpc::StatusCode how, const std::string& why) : std::runtime_error(why), code(how) {}

  grpc::StatusCode code;
};

class Channel {
 public:
  // For a call that the daemon answers at once.
  static constexpr std::chrono::seconds patience{15};

  explicit Channel(proto::Descriptor socket);
  virtual ~Channel() = default;

  v1::Upscaler::Stub& stub() const { return *stub_; }
  // For a call that ended early, even if with OK. This one throws CallFailed.
  [[noreturn]] virtual void fail(const grpc::Status& result) const;

 private:
  std::unique_ptr<v1::Upscaler::Stub> stub_;
};

}  // namespace ebbscale::client
