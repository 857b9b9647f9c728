#include "client/lib/channel.h"

#include <fcntl.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/support/channel_arguments.h>

#include "proto/limits.h"

namespace ebbscale::client {

Channel::Channel(proto::Descriptor socket) : socket_(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0)) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(proto::max_reply_bytes);
  // The default window of 64 KiB would stall the daemon until the encoder asks for a frame.
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 8 << 20);
  stub_ = v1::Upscaler::NewStub(
      grpc::CreateCustomInsecureChannelFromFd("ebbscaled", socket.release(), arguments));
}

void Channel::hang_up() const { shutdown(socket_.get(), SHUT_RDWR); }

void Channel::fail(const grpc::Status& result) const {
  if (!is_lost(result)) throw CallFailed(result.error_code(), result.error_message());
  throw CallFailed(grpc::UNAVAILABLE,
                   "lost the connection to the daemon: " + result.error_message());
}

}  // namespace ebbscale::client
