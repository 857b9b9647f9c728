#include "client/rpc/connection.h"

#include <fmt/core.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/support/channel_arguments.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <optional>

#include "client/rpc/private_daemon.h"
#include "client/terminal/interrupt.h"
#include "client/terminal/messages.h"
#include "proto/ebbscale.grpc.pb.h"
#include "proto/limits.h"

namespace ebbscale::client {
namespace {

// Returns no descriptor, and sets errno, if nothing accepts the connection.
proto::Descriptor dial(const proto::SocketAddress& address) {
  proto::Descriptor end(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!end || connect(end.get(), address.data(), address.size()) != 0) return proto::Descriptor();
  // Anyone can take an abstract name first, and would then be sent the user's video.
  const uid_t owner = proto::peer_uid(end);
  if (owner != 0 && owner != geteuid()) {
    throw std::runtime_error(
        fmt::format("{} is served by user {}, who is neither you nor root", address.text(), owner));
  }
  return end;
}

template <class Request, class Reply>
Reply ask(v1::Upscaler::Stub& stub,
          grpc::Status (v1::Upscaler::Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
          const std::string& daemon) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(15));
  Reply reply;
  const grpc::Status result = (stub.*method)(&context, {}, &reply);
  if (!result.ok()) {
    throw std::runtime_error(
        fmt::format("{} does not answer ({}); its log says whether it refused this user", daemon,
                    result.error_message()));
  }
  return reply;
}

std::runtime_error stream_failure(const grpc::Status& result, const std::string& daemon) {
  const bool lost = result.ok() || result.error_code() == grpc::UNAVAILABLE ||
                    result.error_code() == grpc::CANCELLED;
  return std::runtime_error(
      fmt::format("{} {}: {}", lost ? "lost the connection to" : "the stream was ended by", daemon,
                  result.error_message().empty() ? "no reason given" : result.error_message()));
}

}  // namespace

struct Connection::Channel {
  void open(proto::Descriptor socket) {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(proto::max_reply_bytes);
    // The default window of 64 KiB would stall the daemon until the encoder asks for a frame.
    arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 8 << 20);
    stub = v1::Upscaler::NewStub(
        grpc::CreateCustomInsecureChannelFromFd("ebbscaled", socket.release(), arguments));
  }

  std::optional<PrivateDaemon> daemon;  // first, so that it is stopped after the channel closes
  std::unique_ptr<v1::Upscaler::Stub> stub;
};

Connection::Connection(const Destination& destination, const std::string& model_file)
    : channel_(std::make_unique<Channel>()) {
  const std::string& address = destination.address;
  if (!address.empty() && model_file.empty()) {
    proto::Descriptor socket = dial(proto::SocketAddress(address));
    if (!socket) {
      throw std::runtime_error(
          fmt::format("cannot reach a daemon at {}: {}; start `ebbscaled serve` there, or leave "
                      "out --address",
                      address, std::strerror(errno)));
    }
    description_ = "the daemon at " + address;
    channel_->open(std::move(socket));
  } else if (!model_file.empty() || !use_local_daemon()) {
    use_private_daemon(model_file);
  }
}

Connection::~Connection() = default;

bool Connection::use_local_daemon() {
  const proto::SocketAddress address{std::string(proto::default_address)};
  try {
    proto::Descriptor socket = dial(address);
    if (!socket) return false;
    description_ = "the local daemon at " + address.text();
    channel_->open(std::move(socket));
    status();
    return true;
  } catch (const std::runtime_error& error) {
    say(fmt::format("not using the local daemon: {}", error.what()));
    return false;
  }
}

void Connection::use_private_daemon(const std::string& model_file) {
  say_meanwhile("starting a private daemon; its first start compiles kernels");
  PrivateDaemon& daemon = channel_->daemon.emplace(model_file);
  proto::Descriptor socket;
  while (!(socket = dial(daemon.address()))) {
    daemon.check_running();
    if (interrupted()) throw std::runtime_error("interrupted");
    usleep(5000);
  }
  daemon.remove_socket();
  description_ = "a private daemon";
  channel_->open(std::move(socket));
}

v1::Status Connection::status() const {
  return ask(*channel_->stub, &v1::Upscaler::Stub::GetStatus, description_);
}

v1::History Connection::history() const {
  return ask(*channel_->stub, &v1::Upscaler::Stub::GetHistory, description_);
}

v1::Trace Connection::trace() const {
  return ask(*channel_->stub, &v1::Upscaler::Stub::GetTrace, description_);
}

void Connection::watch(const std::function<bool(const v1::Sample&)>& take) const {
  grpc::ClientContext context;
  const auto reader = channel_->stub->Watch(&context, {});
  for (v1::Sample sample; reader->Read(&sample);) {
    if (!take(sample)) return context.TryCancel();
  }
  throw stream_failure(reader->Finish(), description_);
}

void Connection::loop(const v1::LoopRequest& request,
                      const std::function<bool(const v1::History&)>& take) const {
  grpc::ClientContext context;
  const auto reader = channel_->stub->Loop(&context, request);
  for (v1::History part; reader->Read(&part);) {
    if (!take(part)) return context.TryCancel();
  }
  const grpc::Status result = reader->Finish();
  if (!result.ok()) throw stream_failure(result, description_);
}

struct FrameStream::Call {
  grpc::Status end() {
    const std::lock_guard lock(writing);
    ended = true;
    return stream->Finish();
  }

  std::string daemon;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<v1::UpscaleRequest, v1::UpscaleReply>> stream;
  std::mutex writing;  // gRPC allows a write beside a read, but not beside Finish
  bool ended = false;
};

FrameStream::FrameStream(const Connection& connection, const v1::StreamSettings& settings)
    : call_(std::make_unique<Call>()) {
  call_->daemon = connection.description();
  call_->stream = connection.channel_->stub->Upscale(&call_->context);
  v1::UpscaleRequest request;
  *request.mutable_settings() = settings;
  send(request);
}

FrameStream::~FrameStream() {
  if (!call_->ended) cancel();
}

bool FrameStream::send(const v1::UpscaleRequest& request) {
  const std::lock_guard lock(call_->writing);
  return !call_->ended && call_->stream->Write(request);
}

void FrameStream::receive(v1::UpscaleReply& reply) {
  if (call_->stream->Read(&reply)) return;
  throw stream_failure(call_->end(), call_->daemon);
}

void FrameStream::finish() {
  // Every frame is back, so nothing that the daemon could still say spoils the result.
  call_->stream->WritesDone();
  call_->end();
}

void FrameStream::cancel() { call_->context.TryCancel(); }

}  // namespace ebbscale::client
