// The client's end of the gRPC API. Only connection.cc sees gRPC, whose headers are slow to
// compile.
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
class StreamSettings;
class Trace;
class UpscaleReply;
class UpscaleRequest;
}  // namespace ebbscale::v1

namespace ebbscale::client {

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
  friend class FrameStream;
  struct Channel;

  std::unique_ptr<Channel> channel_;
};

// One video's frames. One thread may send while another receives.
class FrameStream {
 public:
  FrameStream(const Connection& connection, const v1::StreamSettings& settings);
  ~FrameStream();

  // False once the stream has failed; receive() then throws the cause.
  bool send(const v1::UpscaleRequest& request);
  void receive(v1::UpscaleReply& reply);
  // Ends a stream whose replies have all been received.
  void finish();
  // Wakes a thread that is blocked in send() or receive().
  void cancel();

 private:
  struct Call;
  std::unique_ptr<Call> call_;
};

}  // namespace ebbscale::client
