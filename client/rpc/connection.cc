#include "client/rpc/connection.h"

#include <fmt/format.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/support/channel_arguments.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <optional>

#include "client/adb/devices.h"
#include "client/adb/phone.h"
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

}  // namespace

struct Connection::Channel {
  void open(proto::Descriptor socket, std::string name) {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(proto::max_reply_bytes);
    // The default window of 64 KiB would stall the daemon until the encoder asks for a frame.
    arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 8 << 20);
    stub = v1::Upscaler::NewStub(
        grpc::CreateCustomInsecureChannelFromFd("ebbscaled", socket.release(), arguments));
    description = std::move(name);
  }

  // Whether a daemon answers there. Throws if it is of another version than this client.
  bool open_phone(const std::string& serial) {
    phone.emplace(serial);
    open(phone->open_tunnel(), "the daemon on " + phone->name());
    v1::Status status;
    if (!call(&v1::Upscaler::Stub::GetStatus, status).ok()) return false;
    if (status.version() == EBBSCALE_VERSION) return true;
    throw std::runtime_error(fmt::format(
        "version mismatch: {} is {}, and this client is {}; run `ebbscale deploy` to replace it",
        description, status.version(), EBBSCALE_VERSION));
  }

  template <class Request, class Reply>
  using Method = grpc::Status (v1::Upscaler::Stub::*)(grpc::ClientContext*, const Request&, Reply*);

  template <class Request, class Reply>
  grpc::Status call(Method<Request, Reply> method, Reply& reply) const {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(15));
    return (*stub.*method)(&context, {}, &reply);
  }

  template <class Request, class Reply>
  Reply ask(Method<Request, Reply> method) const {
    Reply reply;
    const grpc::Status result = call(method, reply);
    if (result.ok()) return reply;
    if (phone) fail(result);
    throw std::runtime_error(
        fmt::format("{} does not answer ({}); its log says whether it refused this user",
                    description, result.error_message()));
  }

  [[noreturn]] void fail(const grpc::Status& result) const {
    const bool lost = result.ok() || result.error_code() == grpc::UNAVAILABLE ||
                      result.error_code() == grpc::CANCELLED;
    if (lost && phone) {
      phone->check_link();
      throw std::runtime_error(description + " has stopped; `ebbscale logs` says why");
    }
    throw std::runtime_error(fmt::format(
        "{} {}: {}", lost ? "lost the connection to" : "the stream was ended by", description,
        result.error_message().empty() ? "no reason given" : result.error_message()));
  }

  std::optional<PrivateDaemon> daemon;  // first, so that it is stopped after the channel closes
  std::optional<Phone> phone;
  std::unique_ptr<v1::Upscaler::Stub> stub;
  std::string description;
};

Connection::Connection(const Destination& destination, const std::string& model_file)
    : channel_(std::make_unique<Channel>()) {
  if (!model_file.empty()) {
    use_private_daemon(model_file);
  } else if (!destination.address.empty()) {
    use_address(destination.address);
  } else if (!destination.serial.empty()) {
    use_phone(destination.serial);
  } else if (!use_local_daemon() && !use_only_phone()) {
    use_private_daemon("");
  }
}

Connection::~Connection() = default;

void Connection::use_address(const std::string& address) {
  proto::Descriptor socket = dial(proto::SocketAddress(address));
  if (!socket) {
    throw std::runtime_error(
        fmt::format("cannot reach a daemon at {}: {}; start `ebbscaled serve` there, or leave "
                    "out --address",
                    address, std::strerror(errno)));
  }
  channel_->open(std::move(socket), "the daemon at " + address);
}

void Connection::use_phone(const std::string& serial) {
  const Phone phone(choose_device(serial));
  if (channel_->open_phone(serial)) return;
  phone.check_link();
  throw std::runtime_error(fmt::format(
      "no daemon answers on {}; `ebbscale deploy` installs one, `ebbscale start` starts it, and "
      "`ebbscale logs` says why it ended or refused",
      phone.name()));
}

bool Connection::use_local_daemon() {
  const proto::SocketAddress address{std::string(proto::default_address)};
  try {
    proto::Descriptor socket = dial(address);
    if (!socket) return false;
    channel_->open(std::move(socket), "the local daemon at " + address.text());
    status();
    return true;
  } catch (const std::runtime_error& error) {
    say(fmt::format("not using the local daemon: {}", error.what()));
    return false;
  }
}

bool Connection::use_only_phone() {
  std::vector<std::string> serving;
  for (const std::string& serial : glance_at_devices()) {
    try {
      auto channel = std::make_unique<Channel>();
      if (!channel->open_phone(serial)) continue;
      channel_ = std::move(channel);
      serving.push_back(serial);
    } catch (const std::runtime_error& error) {
      say(fmt::format("not using phone {}: {}", serial, error.what()));
    }
  }
  if (serving.size() > 1) {
    throw std::runtime_error(fmt::format("several phones run the daemon; choose one with -s: {}",
                                         fmt::join(serving, ", ")));
  }
  return !serving.empty();
}

void Connection::use_private_daemon(const std::string& model_file) {
  say_meanwhile("starting a private daemon; its first start compiles kernels");
  PrivateDaemon& daemon = channel_->daemon.emplace(model_file);
  proto::Descriptor socket;
  while (!(socket = dial(daemon.address()))) {
    daemon.check_running();
    if (interrupted()) throw Interrupted();
    usleep(5000);
  }
  daemon.remove_socket();
  channel_->open(std::move(socket), "a private daemon");
}

const std::string& Connection::description() const { return channel_->description; }

v1::Status Connection::status() const { return channel_->ask(&v1::Upscaler::Stub::GetStatus); }

v1::History Connection::history() const { return channel_->ask(&v1::Upscaler::Stub::GetHistory); }

v1::Trace Connection::trace() const { return channel_->ask(&v1::Upscaler::Stub::GetTrace); }

void Connection::watch(const std::function<bool(const v1::Sample&)>& take) const {
  grpc::ClientContext context;
  const auto reader = channel_->stub->Watch(&context, {});
  for (v1::Sample sample; reader->Read(&sample);) {
    if (!take(sample)) return context.TryCancel();
  }
  channel_->fail(reader->Finish());
}

void Connection::loop(const v1::LoopRequest& request,
                      const std::function<bool(const v1::History&)>& take) const {
  grpc::ClientContext context;
  const auto reader = channel_->stub->Loop(&context, request);
  for (v1::History part; reader->Read(&part);) {
    if (!take(part)) return context.TryCancel();
  }
  const grpc::Status result = reader->Finish();
  if (!result.ok()) channel_->fail(result);
}

struct FrameStream::Call {
  grpc::Status end() {
    const std::lock_guard lock(writing);
    ended = true;
    return stream->Finish();
  }

  const Connection::Channel* channel = nullptr;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<v1::UpscaleRequest, v1::UpscaleReply>> stream;
  std::mutex writing;  // gRPC allows a write beside a read, but not beside Finish
  bool ended = false;
};

FrameStream::FrameStream(const Connection& connection, const v1::StreamSettings& settings)
    : call_(std::make_unique<Call>()) {
  call_->channel = connection.channel_.get();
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
  if (!call_->stream->Read(&reply)) call_->channel->fail(call_->end());
}

void FrameStream::finish() {
  // Every frame is back, so nothing that the daemon could still say spoils the result.
  call_->stream->WritesDone();
  call_->end();
}

void FrameStream::cancel() { call_->context.TryCancel(); }

}  // namespace ebbscale::client
