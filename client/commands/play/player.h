#pragma once

#include <atomic>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "client/system/child.h"

namespace ebbscale::client {

struct PlayerChoice {
  std::string program;
  std::vector<std::string> options;

  // Whether the program has that name, in whichever folder.
  bool is(const std::string& name) const;
};

// Fills in the program if the user has named none.
PlayerChoice find_player(PlayerChoice choice);

// What a player shows as the name of an input.
std::string title_of(const std::string& input);

// A running player. Ctrl-C closes it, which also fails a write that is waiting on it.
class Player {
 public:
  // Its output goes to our stderr, since our stdout is for --json.
  Player(std::vector<std::string> words, int input, int inherited = -1);
  // Closes it, if wait() has not.
  ~Player() { unwanted_ = true; }

  // Returns when it has ended. Empty if its exit status is 0 or `excused`, and else says how it
  // failed.
  std::string wait(int excused = 0);

 private:
  int supervise();

  std::string name_;
  std::optional<Child> child_;  // once started, only supervise() touches it
  std::atomic<bool> unwanted_ = false;
  std::future<int> status_;
};

}  // namespace ebbscale::client
