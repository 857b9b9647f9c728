// The daemon's side of proto/proof.h.
#pragma once

#include <filesystem>
#include <string>

#include "daemon/rpc/listener.h"

namespace ebbscale::daemon {

// A new secret, in a file that only this user and Android's shell can read, for as long as it
// lives.
class Secret {
 public:
  // With no `file`, only a phone's daemon that adb's forward reaches has a secret. Throws
  // std::system_error if it cannot be written.
  Secret(const ClaimedSocket& socket, std::filesystem::path file);
  Secret(const Secret&) = delete;
  Secret& operator=(const Secret&) = delete;
  ~Secret();

  // Empty if there is none.
  const std::string& text() const { return text_; }

 private:
  std::filesystem::path file_;
  std::string text_;
};

}  // namespace ebbscale::daemon
