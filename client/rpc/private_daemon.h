#pragma once

#include <filesystem>
#include <string>

#include "client/system/child.h"
#include "client/system/scratch.h"
#include "proto/unix_socket.h"

namespace ebbscale::client {

// The `ebbscaled` beside this program, serving only this process and dying with it.
// Create it on the main thread: the kernel ties the child's life to the thread that forked it.
class PrivateDaemon {
 public:
  // Loads `model_file` alone or, if that is empty, the shipped models.
  explicit PrivateDaemon(const std::string& model_file);
  PrivateDaemon(const PrivateDaemon&) = delete;
  PrivateDaemon& operator=(const PrivateDaemon&) = delete;
  ~PrivateDaemon();

  proto::SocketAddress address() const;
  // Throws the daemon's own last words if it has exited.
  void check_running();
  // Call once connected, so that not even a client that is killed leaves files behind.
  void remove_socket() { folder_.remove(); }

 private:
  PrivateFolder folder_;
  MemoryFile log_;
  Child child_;
};

}  // namespace ebbscale::client
