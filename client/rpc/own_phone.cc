#include "client/rpc/own_phone.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "client/lib/dial.h"
#include "proto/apps.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {
namespace {

constexpr uid_t uids_per_android_user = 100000;
constexpr int verdict_patience_ms = 2000;
constexpr std::string_view module_command = "su -c sh /data/adb/modules/ebbscale/action.sh";

}  // namespace

proto::Descriptor dial_own_phone() {
  const proto::SocketAddress address{std::string(proto::default_address)};
  std::string cause;
  bool barred = false;
  try {
    if (proto::Descriptor socket = dial(address)) return socket;
    barred = errno == EACCES;
    if (errno != ECONNREFUSED) cause = std::strerror(errno);
  } catch (const std::runtime_error& error) {
    cause = error.what();
  }
  if (barred) {
    throw std::runtime_error(
        "SELinux keeps Termux from the daemon's socket; it needs the module, under Magisk or under "
        "KernelSU 3.2.3 or later");
  }
  if (cause.empty()) {
    throw std::runtime_error(fmt::format(
        "no daemon runs on this phone; install ebbscale-module.zip in the Magisk or KernelSU app, "
        "and reboot. If it is installed, `{} start` starts it or says why it cannot",
        module_command));
  }
  throw std::runtime_error(fmt::format(
      "cannot use what listens on this phone: {}. Only root's daemon serves apps, and a trial does "
      "not; install ebbscale-module.zip in the Magisk or KernelSU app, and reboot",
      cause));
}

// The daemon closes a connection that it refuses, and on any other gRPC speaks first.
void check_let_in(const proto::Descriptor& socket) {
  pollfd request{.fd = socket.get(), .events = POLLIN};
  poll(&request, 1, verdict_patience_ms);
  if (char first = 0; recv(socket.get(), &first, 1, MSG_PEEK | MSG_DONTWAIT) != 0) return;
  if (geteuid() >= uids_per_android_user) {
    throw std::runtime_error(fmt::format(
        "the daemon does not let in this Termux, which is in a work profile or a second user's; "
        "add {} to server.allowed_uids in /data/adb/ebbscale/etc/ebbscaled.toml, and reboot",
        geteuid()));
  }
  throw std::runtime_error(fmt::format(
      "the daemon does not let Termux in; press Action on the ebbscale module in the Magisk or "
      "KernelSU app, or run `ebbscale deploy --allow-app {}` on a computer",
      proto::termux_package));
}

Connection greet_own_phone(proto::Descriptor socket) {
  Connection connection(std::move(socket), "the daemon on this phone");
  const std::string version = connection.status().version();
  if (version == EBBSCALE_VERSION) return connection;
  throw std::runtime_error(fmt::format(
      "version mismatch: {} is {}, and this client is {}; install the module's zip and build the "
      "client from the same release",
      connection.description(), version, EBBSCALE_VERSION));
}

Connection connect_to_own_phone() {
  proto::Descriptor socket = dial_own_phone();
  check_let_in(socket);
  return greet_own_phone(std::move(socket));
}

}  // namespace ebbscale::client
