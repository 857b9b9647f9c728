#include "client/rpc/connection.h"

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <thread>

#include "client/lib/channel.h"
#include "client/system/interrupt.h"

namespace ebbscale::client {
namespace {

using namespace std::chrono_literals;

// While this lives, it cancels the call once `wanted` says so. A signal handler could not.
class Canceller {
 public:
  Canceller(grpc::ClientContext& context, std::function<bool()> wanted)
      : thread_([&context, wanted = std::move(wanted), done = done_.get_future()] {
          while (done.wait_for(20ms) == std::future_status::timeout) {
            if (wanted()) return context.TryCancel();
          }
        }) {}
  Canceller(const Canceller&) = delete;
  Canceller& operator=(const Canceller&) = delete;
  ~Canceller() {
    done_.set_value();
    thread_.join();
  }

 private:
  std::promise<void> done_;
  std::thread thread_;
};

}  // namespace

// The host comes first, so that a private daemon is stopped after the channel closes.
struct Connection::Link : Host, Channel {
  Link(Host host, proto::Descriptor socket, std::string name)
      : Host(std::move(host)), Channel(std::move(socket)), description(std::move(name)) {}

  template <class Request, class Reply>
  using Method = grpc::Status (v1::Upscaler::Stub::*)(grpc::ClientContext*, const Request&, Reply*);
  template <class Request, class Reply>
  using StreamMethod = std::unique_ptr<grpc::ClientReader<Reply>> (v1::Upscaler::Stub::*)(
      grpc::ClientContext*, const Request&);

  bool stopping() const { return cancelled || interrupted(); }

  template <class Request, class Reply>
  grpc::Status call(Method<Request, Reply> method, Reply& reply,
                    const Request& request = {}) const {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + patience);
    const Canceller canceller(context, [this] { return stopping(); });
    grpc::Status result = (stub().*method)(&context, request, &reply);
    if (stopping()) throw Interrupted();
    return result;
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

  // Returns how the daemon ended the call; absent if this side did.
  template <class Request, class Reply>
  std::optional<grpc::Status> follow(StreamMethod<Request, Reply> method, const Request& request,
                                     const std::function<bool(const Reply&)>& take) const {
    grpc::ClientContext context;
    const Canceller canceller(context, [this] {
      if (!stopping()) return false;
      hang_up();
      return true;
    });
    const auto reader = (stub().*method)(&context, request);  // waits until the request is sent
    for (Reply reply; reader->Read(&reply);) {
      if (take(reply)) continue;
      context.TryCancel();
      return std::nullopt;
    }
    return stopping() ? std::nullopt : std::optional(reader->Finish());
  }

  [[noreturn]] void fail(const grpc::Status& result) const override {
    const bool lost = is_lost(result);
    if (lost && phone) {
      phone->check_link();
      throw std::runtime_error(description + " has stopped; `ebbscale logs` says why");
    }
    throw std::runtime_error(fmt::format(
        "{} {}: {}", lost ? "lost the connection to" : "the stream was ended by", description,
        result.error_message().empty() ? "no reason given" : result.error_message()));
  }

  std::string description;
  std::atomic<bool> cancelled = false;
};

Connection::Connection(proto::Descriptor socket, std::string description, Host host)
    : link_(std::make_unique<Link>(std::move(host), std::move(socket), std::move(description))) {}

Connection::Connection(Connection&&) noexcept = default;
Connection::~Connection() = default;

const std::string& Connection::description() const { return link_->description; }

bool Connection::through_adb() const { return link_->phone.has_value(); }

const Channel& Connection::channel() const { return *link_; }

std::optional<std::string> Connection::prove(const std::string& challenge) const {
  v1::Challenge request;
  request.set_nonce(challenge);
  v1::Proof proof;
  const auto code = link_->call(&v1::Upscaler::Stub::Prove, proof, request).error_code();
  if (code == grpc::OK) return proof.hmac_sha256();
  if (code == grpc::UNIMPLEMENTED || code == grpc::FAILED_PRECONDITION) return "";
  return std::nullopt;
}

std::optional<std::string> Connection::version() const {
  v1::Status status;
  if (!link_->call(&v1::Upscaler::Stub::GetStatus, status).ok()) return std::nullopt;
  return status.version();
}

v1::Status Connection::status() const { return link_->ask(&v1::Upscaler::Stub::GetStatus); }

v1::History Connection::history() const { return link_->ask(&v1::Upscaler::Stub::GetHistory); }

v1::Trace Connection::trace() const { return link_->ask(&v1::Upscaler::Stub::GetTrace); }

void Connection::watch(const std::function<bool(const v1::Sample&)>& take) const {
  const auto result = link_->follow(&v1::Upscaler::Stub::Watch, {}, take);
  if (result) link_->fail(*result);
}

void Connection::record_run(const v1::LoopRequest& request,
                            const std::function<bool(const v1::History&)>& take) const {
  const auto result = link_->follow(&v1::Upscaler::Stub::Loop, request, take);
  if (result && !result->ok()) link_->fail(*result);
}

void Connection::cancel() { link_->cancelled = true; }

}  // namespace ebbscale::client
