#pragma once

#include <string>

#include "governor/governor.h"

namespace ebbscale::daemon {

// Whoever puts another policy in the place of the daemon's own for a while. Heat calls it with its
// own lock held.
class StandIn {
 public:
  struct Request {
    std::string policy;
    // What a simulated phone works on meanwhile, and how far it was let cool.
    governor::Job job;
    double cooled_to_c = 0;
  };

  explicit StandIn(Request request) : request_(std::move(request)) {}
  virtual ~StandIn() = default;

  const Request& request() const { return request_; }
  // Each sample under the policy. Returns whether to go on.
  virtual bool take(governor::Record record) = 0;
  // The daemon's own policy is back.
  virtual void end() = 0;

 private:
  Request request_;
};

}  // namespace ebbscale::daemon
