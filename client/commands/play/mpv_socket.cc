#include "client/commands/play/mpv_socket.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <nlohmann/json.hpp>
#include <system_error>

namespace ebbscale::client {

using nlohmann::json;

MpvSocket::MpvSocket() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a socket for mpv");
  }
  ours_ = proto::Descriptor(ends[0]);
  players_ = proto::Descriptor(ends[1]);
}

std::optional<MpvSocket::Words> MpvSocket::receive(std::chrono::milliseconds patience) {
  std::size_t end = 0;
  while ((end = unread_.find('\n')) == unread_.npos) {
    pollfd readable{.fd = ours_.get(), .events = POLLIN};
    if (poll(&readable, 1, static_cast<int>(patience.count())) <= 0) return Words();
    std::array<char, 4096> bytes;
    const ssize_t count = recv(ours_.get(), bytes.data(), bytes.size(), 0);
    if (count <= 0) return std::nullopt;
    unread_.append(bytes.data(), count);
  }
  // Another script's message may not be UTF-8, and so not JSON.
  json line = json::parse(unread_.substr(0, end), nullptr, /*allow_exceptions=*/false);
  unread_.erase(0, end + 1);
  if (!line.is_object()) return Words();
  has_tried_a_file_ |= line["event"] == "file-loaded" || line["event"] == "end-file";
  return line["event"] == "client-message" ? line.value("args", Words()) : Words();
}

void MpvSocket::send(const Words& words) {
  Words command{"script-message-to", "ebbscale"};
  command.insert(command.end(), words.begin(), words.end());
  const std::string line =
      json{{"command", command}}.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
  ::send(ours_.get(), line.data(), line.size(), MSG_NOSIGNAL);  // if it has gone, receive() says so
}

}  // namespace ebbscale::client
