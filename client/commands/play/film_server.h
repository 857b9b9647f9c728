#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "client/commands/play/film.h"

namespace ebbscale::client {

// Serves the inputs that it has been given, and no others, each under a number. One is open at a
// time: the latest to have been asked for.
class FilmServer {
 public:
  FilmServer(Upscaling& upscaling, bool plain_player);
  ~FilmServer();

  // Returns its number.
  int add(const std::string& input);
  // Throws if the input is refused.
  std::shared_ptr<Film> open(int number);
  std::string url(int number) const;
  // Of an M3U of them all.
  std::string playlist_url() const;
  Viewing& viewing() { return viewing_; }

  // Why a stream broke off, or why an input that a player asked for was refused; else empty.
  std::string failure() const;
  bool asked() const { return asked_; }
  // Whether a player is reading, or is paused.
  bool in_use() const { return token_.use_count() > 1; }

 private:
  std::optional<HttpResponse> respond(const HttpRequest& request);
  HttpResponse playlist();
  void fail(const std::string& cause);

  Upscaling& upscaling_;
  Viewing viewing_;
  std::mutex films_mutex_;
  std::vector<std::string> inputs_;
  int open_number_ = -1;
  std::shared_ptr<Film> open_;
  bool closed_ = false;

  mutable std::mutex failure_mutex_;
  std::string failure_;
  std::atomic<bool> asked_ = false;
  std::shared_ptr<char> token_ = std::make_shared<char>();  // each response holds a copy
  HttpServer server_;
};

}  // namespace ebbscale::client
