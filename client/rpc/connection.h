// The CLI's end of the gRPC API. It adds Ctrl-C and advice to lib/channel.h, and keeps gRPC's
// headers, which are slow to compile, out of the commands.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "client/adb/phone.h"
#include "client/rpc/private_daemon.h"

namespace ebbscale::v1 {
class History;
class LoopRequest;
class Sample;
class Status;
class Trace;
}  // namespace ebbscale::v1

namespace ebbscale::client {

class Channel;

// Where a daemon runs, if it is not one that was found on this computer.
struct Host {
  std::optional<Phone> phone;
  std::unique_ptr<PrivateDaemon> private_daemon;
};

// Calls to one daemon. After Ctrl-C or cancel(), watch() and record_run() return and the others
// throw Interrupted, even if the daemon has hung. A FrameStream goes on, to finish the frames in
// flight.
class Connection {
 public:
  Connection(proto::Descriptor socket, std::string description, Host host = {});
  Connection(Connection&&) noexcept;
  ~Connection();

  // "the daemon at unix:/run/x", "the daemon on phone 9A271FFAZ", "a private daemon".
  const std::string& description() const;
  bool through_adb() const;
  // For a FrameStream.
  const Channel& channel() const;
  // The answer to a challenge: empty if the peer has none, and absent if nothing answers.
  std::optional<std::string> prove(const std::string& challenge) const;
  // Absent if no daemon answers.
  std::optional<std::string> version() const;
  v1::Status status() const;
  v1::History history() const;
  v1::Trace trace() const;
  // Hands over each second's sample until `take` returns false. Throws if the daemon goes away.
  void watch(const std::function<bool(const v1::Sample&)>& take) const;
  // Hands over each part of the run until it ends or `take` returns false. Throws if it fails.
  void record_run(const v1::LoopRequest& request,
                  const std::function<bool(const v1::History&)>& take) const;
  // May be called from any thread.
  void cancel();

 private:
  struct Link;

  std::unique_ptr<Link> link_;
};

}  // namespace ebbscale::client
