// What the commands that stream a video take.
#pragma once

#include <optional>
#include <string>

namespace ebbscale::client {

struct StreamOptions {
  std::string model;
  int exit = 0;  // 0 leaves it to the daemon's policy
  bool live = false;
  std::optional<double> deadline_ms;
  std::string start;
  std::string duration;
  std::string transport = "auto";
};

}  // namespace ebbscale::client
