#include "client/commands/play/film_server.h"

#include <fmt/format.h>

#include <cstdlib>

#include "client/commands/play/player.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

constexpr const char* playlist_name = "all.m3u";

std::string name_of(int number) { return fmt::format("{}.mkv", number); }

}  // namespace

FilmServer::FilmServer(Upscaling& upscaling, bool plain_player)
    : upscaling_(upscaling),
      viewing_{plain_player, [this](const std::string& cause) { fail(cause); }},
      server_([this](const HttpRequest& request) { return respond(request); }) {}

FilmServer::~FilmServer() {
  const std::lock_guard lock(films_mutex_);
  closed_ = true;
  if (open_) open_->close();
}

int FilmServer::add(const std::string& input) {
  const std::lock_guard lock(films_mutex_);
  inputs_.push_back(input);
  return std::ssize(inputs_) - 1;
}

std::shared_ptr<Film> FilmServer::open(int number) {
  const std::lock_guard lock(films_mutex_);
  if (closed_ || number < 0 || number >= std::ssize(inputs_)) return nullptr;
  if (open_ && open_number_ == number) return open_;
  if (open_) std::exchange(open_, nullptr)->close();
  open_ = std::make_shared<Film>(inputs_[number], upscaling_, viewing_);
  open_number_ = number;
  return open_;
}

std::string FilmServer::url(int number) const { return server_.url(name_of(number)); }

std::string FilmServer::playlist_url() const { return server_.url(playlist_name); }

std::string FilmServer::failure() const {
  const std::lock_guard lock(failure_mutex_);
  return failure_;
}

void FilmServer::fail(const std::string& cause) {
  const std::lock_guard lock(failure_mutex_);
  if (failure_.empty()) failure_ = cause;
}

std::optional<HttpResponse> FilmServer::respond(const HttpRequest& request) {
  asked_ = true;
  const std::shared_ptr<char> token = token_;
  if (request.name == playlist_name) return playlist();
  const int number = std::strtol(request.name.c_str(), nullptr, 10);
  if (request.name != name_of(number)) return std::nullopt;
  try {
    const std::shared_ptr<Film> film = open(number);
    std::optional<HttpResponse> response = film ? film->respond(request.offset) : std::nullopt;
    if (!response) return std::nullopt;
    response->read = [token, read = std::move(response->read)](auto room) { return read(room); };
    return response;
  } catch (const std::exception& error) {
    fail(error.what());
    return std::nullopt;
  }
}

HttpResponse FilmServer::playlist() {
  const std::lock_guard lock(films_mutex_);
  std::string text = "#EXTM3U\n";
  for (int number = 0; const std::string& input : inputs_) {
    text += fmt::format("#EXTINF:-1,{}\n{}\n", printable(title_of(input)), url(number++));
  }
  return {.type = "audio/x-mpegurl", .read = [text](std::span<char> room) mutable {
            const std::size_t count = text.copy(room.data(), room.size());
            text.erase(0, count);
            return count;
          }};
}

}  // namespace ebbscale::client
