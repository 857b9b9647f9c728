// An HTTP server for a player on this machine. Every user and app can reach a loopback port, so
// it answers only under a random path.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

struct MHD_Daemon;

namespace ebbscale::client {

struct HttpRequest {
  std::string name;                    // the path after the random part
  std::optional<std::int64_t> offset;  // where the range begins, if it asks for one
};

struct HttpResponse {
  std::string type;
  // The size of the whole, if the body begins at the request's offset and may be sought in.
  std::optional<std::int64_t> size;
  // Waits for the body's next bytes, and returns their count: zero at the end.
  std::function<std::size_t(std::span<char>)> read;
};

class HttpServer {
 public:
  // Called on a thread for each connection. Absent for what there is not.
  using Handler = std::function<std::optional<HttpResponse>(const HttpRequest&)>;

  explicit HttpServer(Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  // Waits for each read() that is under way.
  ~HttpServer();

  std::string url(const std::string& name) const;

 private:
  struct Callbacks;

  Handler handler_;
  std::string secret_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace ebbscale::client
