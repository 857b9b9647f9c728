#include "daemon/rpc/server.h"

#include <grpc/grpc.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#ifdef EBBSCALE_REFLECTION
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#endif

#include <atomic>

#include "daemon/rpc/connections.h"
#include "daemon/rpc/loop_call.h"
#include "daemon/rpc/telemetry.h"
#include "daemon/rpc/trace.h"
#include "daemon/rpc/upscale_calls.h"
#include "proto/ebbscale.grpc.pb.h"
#include "proto/limits.h"
#include "proto/proof.h"

namespace ebbscale::daemon {
namespace {

constexpr std::chrono::milliseconds shutdown_grace{500};
// Each holds a thread, which looks this often for whether its client is still there.
constexpr int max_watchers = 16;
constexpr std::chrono::milliseconds watcher_patience{200};
// A client queues its calls beyond the first limit. Calls beyond the second are refused.
constexpr int max_calls_on_a_connection = 64;
constexpr int max_threads = 96;
// gRPC reads a message whole before it checks its length, so this is what stops an endless one.
constexpr std::size_t max_buffer_bytes = 16UL * proto::max_request_bytes;

void send_samples(const Heat& heat, const grpc::ServerContext& context,
                  grpc::ServerWriter<v1::Sample>& writer) {
  std::vector records{heat.history().latest()};
  thermal::Seconds sent{};
  while (!context.IsCancelled()) {
    for (const governor::Record& record : records) {
      v1::Sample sample;
      describe(heat.label(), record, sample);
      if (!writer.Write(sample)) return;
      sent = record.time;
    }
    records = heat.history().after(sent, watcher_patience);
  }
}

class Service : public v1::Upscaler::WithCallbackMethod_Upscale<v1::Upscaler::Service> {
 public:
  Service(const Served& served, Courier& courier, governor::Seconds stall_timeout,
          std::string secret)
      : served_(served), calls_(served, courier, stall_timeout), secret_(std::move(secret)) {}

 private:
  UpscaleCall* Upscale(grpc::CallbackServerContext* context) override {
    return calls_.start(*context);
  }

  grpc::Status GetStatus(grpc::ServerContext*, const v1::StatusRequest*,
                         v1::Status* status) override {
    describe(served_, *status);
    return grpc::Status::OK;
  }

  grpc::Status GetHistory(grpc::ServerContext*, const v1::HistoryRequest*,
                          v1::History* history) override {
    describe(served_.heat.label(), served_.heat.history().all(), *history);
    return grpc::Status::OK;
  }

  grpc::Status GetTrace(grpc::ServerContext*, const v1::TraceRequest*, v1::Trace* trace) override {
    describe(served_, *trace);
    return grpc::Status::OK;
  }

  grpc::Status Watch(grpc::ServerContext* context, const v1::WatchRequest*,
                     grpc::ServerWriter<v1::Sample>* writer) override {
    return as_watcher([&] {
      send_samples(served_.heat, *context, *writer);
      return grpc::Status::CANCELLED;
    });
  }

  grpc::Status Loop(grpc::ServerContext* context, const v1::LoopRequest* request,
                    grpc::ServerWriter<v1::History>* writer) override {
    return as_watcher([&] {
      run_loop(
          served_, *request, [&] { return context->IsCancelled(); },
          [&](const v1::History& part) { writer->Write(part); });
      return context->IsCancelled() ? grpc::Status::CANCELLED : grpc::Status::OK;
    });
  }

  grpc::Status Prove(grpc::ServerContext*, const v1::Challenge* challenge,
                     v1::Proof* proof) override {
    if (secret_.empty())
      return {grpc::StatusCode::FAILED_PRECONDITION, "this daemon has no secret"};
    if (challenge->nonce().size() != proto::token_size) {
      return {grpc::StatusCode::INVALID_ARGUMENT,
              "a nonce has " + std::to_string(proto::token_size) + " bytes"};
    }
    try {
      proof->set_hmac_sha256(proto::proof_of(secret_, challenge->nonce()));
    } catch (const std::runtime_error& error) {
      return {grpc::StatusCode::INTERNAL, error.what()};
    }
    return grpc::Status::OK;
  }

  // For a call that holds its thread for as long as its client likes.
  grpc::Status as_watcher(const std::function<grpc::Status()>& call) {
    grpc::Status result;
    try {
      if (++watchers_ > max_watchers) {
        throw Busy("the daemon is at its limit of " + std::to_string(max_watchers) +
                   " watchers; try again when one has left");
      }
      result = call();
    } catch (const std::invalid_argument& error) {
      result = {grpc::StatusCode::INVALID_ARGUMENT, error.what()};
    } catch (const Busy& error) {
      result = {grpc::StatusCode::RESOURCE_EXHAUSTED, error.what()};
    } catch (const std::exception& error) {
      result = {grpc::StatusCode::INTERNAL, error.what()};
    }
    --watchers_;
    return result;
  }

  Served served_;
  UpscaleCalls calls_;
  std::string secret_;  // empty if there is none
  std::atomic<int> watchers_ = 0;
};

}  // namespace

struct Server::Parts {
  Service service;
  std::unique_ptr<grpc::Server> server;
  std::optional<Connections> connections;
};

Server::Server(const Served& served, Courier& courier, governor::Seconds stall_timeout,
               std::string secret)
    : parts_(new Parts{{served, courier, stall_timeout, std::move(secret)}}) {
  // Never undone: gRPC's own shutdown waits up to 10 s for a poller that large replies leave
  // behind.
  grpc_init();
  grpc::EnableDefaultHealthCheckService(true);
#ifdef EBBSCALE_REFLECTION
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
#endif
  grpc::ServerBuilder builder;
  builder.RegisterService(&parts_->service);
  builder.SetMaxReceiveMessageSize(proto::max_request_bytes);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, max_calls_on_a_connection);
  builder.SetResourceQuota(
      grpc::ResourceQuota().SetMaxThreads(max_threads).Resize(max_buffer_bytes));
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) throw std::runtime_error("cannot start the gRPC server");
  parts_->server->GetHealthCheckService()->SetServingStatus(v1::Upscaler::service_full_name(),
                                                            true);
  // The server that refuses connections must not say that all is well.
  grpc::EnableDefaultHealthCheckService(false);
  parts_->connections.emplace(*parts_->server);
}

Server::~Server() { parts_->server->Shutdown(std::chrono::system_clock::now() + shutdown_grace); }

void Server::adopt(proto::Descriptor connection) {
  parts_->connections->adopt(std::move(connection));
}

}  // namespace ebbscale::daemon
