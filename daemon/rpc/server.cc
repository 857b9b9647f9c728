#include "daemon/rpc/server.h"

#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#ifdef EBBSCALE_REFLECTION
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#endif

#include "daemon/rpc/upscale_call.h"
#include "proto/ebbscale.grpc.pb.h"
#include "proto/limits.h"

namespace ebbscale::daemon {
namespace {

constexpr std::chrono::milliseconds shutdown_grace{500};

class Service : public v1::Upscaler::WithCallbackMethod_Upscale<v1::Upscaler::Service> {
 public:
  Service(const Served& served, Courier& courier) : served_(served), courier_(courier) {}

 private:
  UpscaleCall* Upscale(grpc::CallbackServerContext*) override {
    return UpscaleCall::start(served_.engine, courier_, served_.models);
  }

  grpc::Status GetStatus(grpc::ServerContext*, const v1::StatusRequest*,
                         v1::Status* status) override {
    describe(served_, *status);
    return grpc::Status::OK;
  }

  Served served_;
  Courier& courier_;
};

}  // namespace

struct Server::Parts {
  Parts(const Served& served, Courier& courier) : service(served, courier) {}

  Service service;
  std::unique_ptr<grpc::Server> server;
};

Server::Server(const Served& served, Courier& courier)
    : parts_(std::make_unique<Parts>(served, courier)) {
  grpc::EnableDefaultHealthCheckService(true);
#ifdef EBBSCALE_REFLECTION
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
#endif
  grpc::ServerBuilder builder;
  builder.RegisterService(&parts_->service);
  builder.SetMaxReceiveMessageSize(proto::max_request_bytes);
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) throw std::runtime_error("cannot start the gRPC server");
  parts_->server->GetHealthCheckService()->SetServingStatus(v1::Upscaler::service_full_name(),
                                                            true);
}

Server::~Server() { parts_->server->Shutdown(std::chrono::system_clock::now() + shutdown_grace); }

void Server::adopt(proto::Descriptor connection) {
  grpc::AddInsecureChannelFromFd(parts_->server.get(), connection.release());
}

}  // namespace ebbscale::daemon
