// One phone, through adb.
#pragma once

#include <string>

#include "client/system/process.h"
#include "proto/unix_socket.h"

namespace ebbscale::client {

class Phone {
 public:
  explicit Phone(std::string serial) : serial_(std::move(serial)) {}

  const std::string& serial() const { return serial_; }
  // "phone 9A271FFAZ", for messages.
  std::string name() const { return "phone " + serial_; }

  // Runs `adb -s SERIAL WORDS...`, whatever comes of it.
  Outcome attempt(Invocation invocation) const;
  // Likewise, but throws if it fails: that the link is down if it is, and else `failure` and why.
  Outcome run(Invocation invocation, const std::string& failure) const;
  // Throws if the cable is out.
  void check_link() const;

  // A socket to where the daemon listens; it closes by itself if none does. The forward that it
  // goes through, in a private folder, is gone again when this returns, so nothing that later
  // happens to this process can leave one behind.
  proto::Descriptor open_tunnel() const;

 private:
  std::string serial_;
};

}  // namespace ebbscale::client
