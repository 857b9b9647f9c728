#include "client/rpc/private_daemon.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>
#include <vector>

#include "client/system/installation.h"

namespace ebbscale::client {
namespace {

Child start_daemon(const std::string& address, const std::string& model_file,
                   const MemoryFile& log) {
  std::vector<std::string> words{daemon_program(), "serve", "--private", "--listen", address};
  if (!model_file.empty()) words.insert(words.end(), {"--model", "custom=" + model_file});
  const proto::Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  // It must outlast a Ctrl-C, to serve the frames in flight.
  return Child({.words = std::move(words),
                .streams = {nothing.get(), nothing.get(), log.fd()},
                .own_session = true,
                .dies_with_parent = true});
}

}  // namespace

PrivateDaemon::PrivateDaemon(const std::string& model_file)
    : child_(start_daemon(address().text(), model_file, log_)) {}

// It holds no clocks and no files of the user's, and may be deep in a kernel compiler.
PrivateDaemon::~PrivateDaemon() { child_.stop(std::chrono::seconds(3)); }

proto::SocketAddress PrivateDaemon::address() const {
  return proto::SocketAddress("unix:" + (folder_.path() / "socket").string());
}

void PrivateDaemon::check_running() {
  if (!child_.ended()) return;
  const int status = child_.wait_status();
  const std::string cause = daemon_complaint(log_.last_line());
  if (WIFSIGNALED(status)) {
    throw std::runtime_error(fmt::format("the private daemon died as it started: {}{}{}",
                                         strsignal(WTERMSIG(status)), cause.empty() ? "" : ": ",
                                         cause));
  }
  throw std::runtime_error(
      cause.empty() ? "the private daemon did not start; run `ebbscaled serve` to see why" : cause);
}

}  // namespace ebbscale::client
