// Runs another program to its end. No shell is involved, and Ctrl-C reaches it only through us.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace ebbscale::client {

struct Invocation {
  std::vector<std::string> words;  // the first is looked up in PATH
  std::chrono::seconds patience = std::chrono::seconds(20);
  std::string input;
  std::vector<std::string> settings;  // NAME=VALUE, unless the environment has that name
  // Takes each line of stdout as it comes, in place of Outcome::output.
  std::function<void(std::string_view)> take_line;
  // Whether Ctrl-C ends it and throws Interrupted. Tidying up must go on after one.
  bool interruptible = true;
};

struct Outcome {
  int status = -1;  // the exit status; -1 if it was killed
  bool timed_out = false;
  std::vector<std::string> output;
  std::string complaint;  // the last line of stderr, or else of stdout

  bool ok() const { return status == 0; }
};

// Throws std::system_error if the program cannot be started.
Outcome run_program(const Invocation& invocation);

}  // namespace ebbscale::client
