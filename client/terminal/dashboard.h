// What `top` shows.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "client/terminal/screen.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {

class Dashboard {
 public:
  Dashboard(std::string daemon, v1::Status status)
      : daemon_(std::move(daemon)), status_(std::move(status)) {}

  void set_status(const v1::Status& status) { status_ = status; }
  // One that is no later than the last is ignored.
  void add(const v1::Sample& sample);

  // They fit `size`. `silent_s` is how long ago the last sample came.
  std::vector<Line> lines(ScreenSize size, double silent_s) const;

 private:
  Line title(int columns) const;
  std::vector<Line> remarks(int columns, double silent_s) const;
  const v1::Sample& latest() const;

  std::string daemon_;
  v1::Status status_;
  std::deque<v1::Sample> samples_;
};

}  // namespace ebbscale::client
