#include "client/rpc/find_daemon.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstring>
#include <vector>

#include "client/adb/devices.h"
#include "client/lib/dial.h"
#include "client/rpc/own_phone.h"
#include "client/rpc/phone_daemon.h"
#include "client/system/installation.h"
#include "client/system/interrupt.h"
#include "client/system/termux.h"
#include "client/terminal/messages.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {
namespace {

Connection at_address(const std::string& address) {
  proto::Descriptor socket = dial(proto::SocketAddress(address));
  if (socket) return {std::move(socket), "the daemon at " + address};
  throw std::runtime_error(
      fmt::format("cannot reach a daemon at {}: {}; start `ebbscaled serve` there, or leave "
                  "out --address",
                  address, std::strerror(errno)));
}

Connection on_phone(const std::string& serial) {
  const Phone phone(choose_device(serial));
  if (auto connection = connect_to_phone(phone)) return std::move(*connection);
  phone.check_link();
  throw std::runtime_error(fmt::format(
      "no daemon answers on {}; `ebbscale deploy` installs one, `ebbscale start` starts it, and "
      "`ebbscale logs` says why it ended or refused",
      phone.name()));
}

std::optional<Connection> try_local() {
  const proto::SocketAddress address{std::string(proto::default_address)};
  try {
    proto::Descriptor socket = dial(address);
    if (!socket) return std::nullopt;
    Connection connection(std::move(socket), "the local daemon at " + address.text());
    connection.status();
    return connection;
  } catch (const std::runtime_error& error) {
    check_interrupt();
    say(fmt::format("not using the local daemon: {}", error.what()));
    return std::nullopt;
  }
}

std::optional<Connection> try_only_phone() {
  std::optional<Connection> found;
  std::vector<std::string> serving;
  for (const std::string& serial : glance_at_devices()) {
    try {
      auto connection = connect_to_phone(Phone(serial));
      if (!connection) continue;
      found.emplace(std::move(*connection));
      serving.push_back(serial);
    } catch (const std::runtime_error& error) {
      check_interrupt();
      say(fmt::format("not using phone {}: {}", serial, error.what()));
    }
  }
  if (serving.size() > 1) {
    throw std::runtime_error(fmt::format("several phones run the daemon; choose one with -s: {}",
                                         fmt::join(serving, ", ")));
  }
  return found;
}

Connection start_private(const std::string& model_file) {
  say_meanwhile("starting a private daemon; its first start compiles kernels");
  auto daemon = std::make_unique<PrivateDaemon>(model_file);
  proto::Descriptor socket;
  while (!(socket = dial(daemon->address()))) {
    daemon->check_running();
    check_interrupt();
    usleep(5000);
  }
  daemon->remove_socket();
  return {std::move(socket), "a private daemon", {.private_daemon = std::move(daemon)}};
}

}  // namespace

Connection find_daemon(const Destination& destination, const std::string& model_file) {
  if (!model_file.empty()) {
    require_daemon_program("run a model from a file", "name one of the daemon's models");
    return start_private(model_file);
  }
  if (!destination.address.empty()) return at_address(destination.address);
  if (!destination.serial.empty()) return on_phone(destination.serial);
  if (in_termux()) return connect_to_own_phone();
  if (auto local = try_local()) return std::move(*local);
  if (auto phone = try_only_phone()) return std::move(*phone);
  require_daemon_program("start a daemon, and none was found",
                         "attach a phone that runs one, or give --address");
  return start_private("");
}

}  // namespace ebbscale::client
