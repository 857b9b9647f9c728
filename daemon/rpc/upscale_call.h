// One video's call: reads its frames into the engine, and writes the results back in order.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "daemon/rpc/carrier.h"
#include "daemon/rpc/courier.h"
#include "daemon/rpc/status.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::daemon {

class UpscaleCall : public grpc::ServerBidiReactor<v1::UpscaleRequest, v1::UpscaleReply>,
                    public std::enable_shared_from_this<UpscaleCall> {
 public:
  UpscaleCall(grpc::CallbackServerContext& context, const Served& served, Courier& courier)
      : context_(context), served_(served), courier_(courier) {}

  // From here the call owns itself, until gRPC has done with it.
  void start(std::optional<grpc::Status> refusal = {});
  bool finished() const;
  // Since when it has been waiting for its client; the end of time if it is not.
  Instant stalled_since() const;
  // Frees its stream. The client gets the replies that are done, and then this status; unless the
  // call has to be evicted again first.
  void evict(grpc::Status status);

 private:
  struct Reply {
    v1::UpscaleReply message;
    proto::SlotPool::Lease slot;  // a frame's; its picture stays there until it can be written
  };

  void OnReadDone(bool ok) override;
  void OnWriteDone(bool ok) override;
  void OnCancel() override;
  void OnDone() override;
  void on_result(std::int64_t timestamp, Instant arrived, const FrameResult& result);

  // These need the mutex held.
  void close_stream();
  void take_request();
  void open_stream();
  void submit_frame();
  void abandon(grpc::Status status);
  void advance();
  void write_reply();

  grpc::CallbackServerContext& context_;
  Served served_;
  Courier& courier_;
  std::shared_ptr<UpscaleCall> self_;

  mutable std::mutex mutex_;
  Instant last_progress_;
  std::optional<StreamId> stream_;
  std::optional<Carrier> carrier_;
  bool live_ = false;
  v1::UpscaleRequest request_;
  bool request_waits_ = false;
  std::deque<proto::SlotPool::Lease> submitted_;  // of the frames that the engine has
  std::deque<Reply> replies_;
  int in_flight_ = 0;
  bool reading_ = false, writing_ = false, abandoned_ = false, finished_ = false;
  std::optional<grpc::Status> ending_;  // sent once the frames in flight are answered
};

}  // namespace ebbscale::daemon
