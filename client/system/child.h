// The one way in which the client starts another program. No shell is involved.
#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "proto/unix_socket.h"

namespace ebbscale::client {

// A child inherits neither end, unless it is given one as a stream.
struct Pipe {
  Pipe();

  proto::Descriptor reader;
  proto::Descriptor writer;
};

struct ChildOptions {
  std::vector<std::string> words;     // the first is looked up in PATH
  std::vector<std::string> settings;  // NAME=VALUE, unless the environment has that name
  std::array<int, 3> streams{};       // the descriptors that become its stdin, stdout and stderr
  int inherited = -1;                 // one more, which keeps its number
  // In a session of its own it misses the terminal's Ctrl-C, and what it starts is killed with it.
  bool own_session = false;
  // It gets SIGTERM when the thread that started it ends, even if this process is killed.
  bool dies_with_parent = false;
};

// Whether Child would find it.
bool can_run(const std::string& program);

class Child {
 public:
  // Throws std::system_error if the program cannot be started.
  explicit Child(ChildOptions options);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  bool ended();
  // As waitpid gives it, once the child has ended.
  int wait_status() const { return wait_status_; }
  // Sends SIGTERM, and SIGKILL after `patience`. Returns when the child has ended.
  void stop(std::chrono::seconds patience);

 private:
  void kill();

  pid_t pid_ = -1;
  bool own_session_;
  bool ended_ = false;
  int wait_status_ = 0;
};

}  // namespace ebbscale::client
