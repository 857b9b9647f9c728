// The open Upscale calls: how many there may be, and how long one may wait for its client.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "daemon/rpc/status.h"
#include "daemon/rpc/upscale_call.h"
#include "daemon/ticker.h"

namespace ebbscale::daemon {

class UpscaleCalls {
 public:
  UpscaleCalls(const Served& served, Courier& courier, governor::Seconds stall_timeout);

  UpscaleCall* start(grpc::CallbackServerContext& context);

 private:
  void end_stalled();

  Served served_;
  Courier& courier_;
  governor::Seconds stall_timeout_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<UpscaleCall>> calls_;  // some may have finished
  Ticker ticker_;
};

}  // namespace ebbscale::daemon
