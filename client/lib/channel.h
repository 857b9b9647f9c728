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

// The call ended without the daemon's saying why.
inline bool is_lost(const grpc::Status& result) {
  return result.ok() || result.error_code() == grpc::UNAVAILABLE ||
         result.error_code() == grpc::CANCELLED;
}

class Channel {
 public:
  // For a call that the daemon answers at once.
  static constexpr std::chrono::seconds patience{15};

  explicit Channel(proto::Descriptor socket);
  virtual ~Channel() = default;

  v1::Upscaler::Stub& stub() const { return *stub_; }
  // Ends every call at once, for good. To cancel a call, gRPC first finishes a write under way.
  void hang_up() const;
  // For a call that ended early, even if with OK. This one throws CallFailed.
  [[noreturn]] virtual void fail(const grpc::Status& result) const;

 private:
  proto::Descriptor socket_;  // a copy of gRPC's
  std::unique_ptr<v1::Upscaler::Stub> stub_;
};

}  // namespace ebbscale::client
