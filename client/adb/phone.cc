#include "client/adb/phone.h"

#include <fmt/format.h>

#include <csignal>
#include <cstring>

#include "client/adb/devices.h"
#include "client/system/scratch.h"

namespace ebbscale::client {
namespace {

// Holds back Ctrl-C, also in a command that does not catch it.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, number);
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

Outcome Phone::attempt(Invocation invocation) const {
  invocation.words.insert(invocation.words.begin(), {"-s", serial_});
  return run_adb(std::move(invocation));
}

Outcome Phone::run(Invocation invocation, const std::string& failure) const {
  const auto patience_s = invocation.patience.count();
  const bool in_shell = invocation.words.front() == "shell";
  Outcome outcome = attempt(std::move(invocation));
  // `adb shell` exits with 0 when the link goes down under it.
  if (in_shell || !outcome.ok()) check_link();
  if (outcome.ok()) return outcome;
  throw std::runtime_error(fmt::format(
      "{} {}: {}", failure, name(),
      outcome.timed_out
          ? fmt::format("no answer in {} s; plug it in again, or run `adb kill-server`", patience_s)
      : outcome.complaint.empty() ? "adb gave no reason"
                                  : outcome.complaint));
}

void Phone::check_link() const {
  const Outcome state = attempt({.words = {"get-state"}, .interruptible = false});
  if (state.ok() && state.output == std::vector<std::string>{"device"}) return;
  throw std::runtime_error(fmt::format(
      "lost {}: its cable was pulled, or adb's connection to it dropped; connect it again",
      name()));
}

proto::Descriptor Phone::open_tunnel() const {
  const DeferredSignals deferred;
  const PrivateFolder folder;
  const proto::SocketAddress address("unix:" + (folder.path() / "socket").string());
  const std::string near_end = "localfilesystem:" + address.path();
  const std::string_view name = proto::default_address.substr(proto::default_address.find(':') + 1);
  run({.words = {"forward", near_end, fmt::format("localabstract:{}", name)},
       .interruptible = false},
      "cannot forward a socket to");

  proto::Descriptor end(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int error = connect(end.get(), address.data(), address.size()) == 0 ? 0 : errno;
  // Connections that are already made outlive their forward.
  attempt({.words = {"forward", "--remove", near_end}, .interruptible = false});
  if (error == 0) return end;
  throw std::runtime_error(fmt::format(
      "cannot use adb's forward to {}: {}; adb's server must run on this computer, as you",
      this->name(), std::strerror(error)));
}

}  // namespace ebbscale::client
