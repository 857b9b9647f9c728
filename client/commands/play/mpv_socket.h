#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "proto/unix_socket.h"

namespace ebbscale::client {

// Messages to and from our script in mpv, over mpv's JSON IPC.
class MpvSocket {
 public:
  using Words = std::vector<std::string>;

  MpvSocket();

  // For mpv's --input-ipc-client, which makes it quit if we are killed. It is given only once.
  proto::Descriptor take_players_end() { return std::move(players_); }

  // The next message from any script, or no words if none comes in time. Absent once mpv has gone.
  std::optional<Words> receive(std::chrono::milliseconds patience);
  void send(const Words& words);
  // As of the last message received.
  bool has_tried_a_file() const { return has_tried_a_file_; }

 private:
  proto::Descriptor ours_;
  proto::Descriptor players_;
  std::string unread_;
  bool has_tried_a_file_ = false;
};

}  // namespace ebbscale::client
