#include "daemon/rpc/connections.h"

#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <spdlog/spdlog.h>

namespace ebbscale::daemon {
namespace {

constexpr std::size_t max_connections = 64;
constexpr std::size_t max_being_refused = 16;
constexpr int refusal_ms = 1000;

std::filesystem::path socket_of(int descriptor) {
  std::error_code closed;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), closed);
}

bool add(proto::Descriptor& connection, grpc::Server& server, auto& open, std::size_t limit) {
  std::erase_if(open, [](const auto& entry) { return socket_of(entry.first) != entry.second; });
  if (open.size() >= limit) return false;
  open[connection.get()] = socket_of(connection.get());
  grpc::AddInsecureChannelFromFd(&server, connection.release());
  return true;
}

struct Refusal final : grpc::ServerGenericBidiReactor {
  Refusal() {
    Finish(
        {grpc::StatusCode::RESOURCE_EXHAUSTED,
         fmt::format("the daemon is at its limit of {} connections; try again when one has closed",
                     max_connections)});
  }
  void OnDone() override { delete this; }
};

}  // namespace

grpc::ServerGenericBidiReactor* Connections::Refusals::CreateReactor(
    grpc::GenericCallbackServerContext*) {
  return new Refusal;
}

Connections::Connections(grpc::Server& server) : server_(server) {
  grpc::ServerBuilder builder;
  builder.RegisterCallbackGenericService(&refusals_);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, refusal_ms);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, refusal_ms);
  refuser_ = builder.BuildAndStart();
  if (!refuser_) throw std::runtime_error("cannot start the gRPC server");
}

Connections::~Connections() { refuser_->Shutdown(std::chrono::system_clock::now()); }

void Connections::adopt(proto::Descriptor connection) {
  if (add(connection, server_, served_, max_connections)) return;
  spdlog::warn("refused a connection: {} are open", max_connections);
  add(connection, *refuser_, refused_, max_being_refused);
}

}  // namespace ebbscale::daemon
