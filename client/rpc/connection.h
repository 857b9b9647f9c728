// The client's end of the gRPC API. Only connection.cc sees gRPC, whose headers are slow to
// compile.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "client/rpc/destination.h"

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

// Finds a daemon, the first of: the one at the address, the one on the phone with that serial, the
// local one, that of the only attached phone that runs one, a private one.
// A `model_file` always takes a private daemon, because no other accepts a model from a client.
class Connection {
 public:
  explicit Connection(const Destination& destination, const std::string& model_file = "");
  ~Connection();

  // "the daemon at unix:/run/x", "the daemon on phone 9A271FFAZ", "a private daemon".
  const std::string& description() const;
  v1::Status status() const;
  v1::History history() const;
  v1::Trace trace() const;
  // Hands over each second's sample until `take` returns false. Throws if the daemon goes away.
  void watch(const std::function<bool(const v1::Sample&)>& take) const;
  // Hands over each part of the run until it ends or `take` returns false. Throws if it fails.
  void loop(const v1::LoopRequest& request,
            const std::function<bool(const v1::History&)>& take) const;

 private:
  friend class FrameStream;
  struct Channel;

  void use_address(const std::string& address);
  void use_phone(const std::string& serial);
  bool use_local_daemon();
  bool use_only_phone();
  void use_private_daemon(const std::string& model_file);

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
