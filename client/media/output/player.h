#pragma once

#include <atomic>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "client/system/child.h"
#include "proto/unix_socket.h"

namespace ebbscale::client {

struct PlayerChoice {
  std::string program;  // empty for mpv, or else ffplay
  std::vector<std::string> options;
  std::string title;
  bool still = false;  // a picture, whose window must stay open
};

// A video player that reads its stdin. Ctrl-C closes it, which also fails a write that is waiting
// on it.
class Player {
 public:
  explicit Player(const PlayerChoice& choice);
  // Closes it, if finish() has not.
  ~Player();

  const std::string& name() const { return name_; }
  int input() const { return input_.get(); }

  // Ends its input, and waits for it to play the rest. Throws if it failed.
  void finish();

 private:
  int supervise();

  std::string name_;
  proto::Descriptor input_;
  std::optional<Child> child_;  // once started, only supervise() touches it
  std::atomic<bool> unwanted_ = false;
  std::future<int> status_;
};

}  // namespace ebbscale::client
