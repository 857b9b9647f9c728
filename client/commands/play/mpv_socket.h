#pragma once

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

  // The next message from any script, or no words if none comes soon. Absent once mpv has gone.
  std::optional<Words> receive();
  void send(const Words& words);

 private:
  proto::Descriptor ours_;
  proto::Descriptor players_;
  std::string unread_;
};

}  // namespace ebbscale::client
