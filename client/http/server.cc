#include "client/http/server.h"

#include <fmt/format.h>
#include <microhttpd.h>
#include <netinet/in.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <memory>
#include <system_error>

#include "proto/proof.h"

namespace ebbscale::client {
namespace {

using Reply = std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)>;

MHD_Result refuse(MHD_Connection* connection, unsigned status) {
  const Reply reply(MHD_create_response_from_buffer(0, nullptr, MHD_RESPMEM_PERSISTENT),
                    MHD_destroy_response);
  return MHD_queue_response(connection, status, reply.get());
}

Reply stream_reply(HttpResponse response, std::uint64_t length) {
  constexpr std::size_t block_bytes = 256 << 10;
  const auto read = [](void* from, std::uint64_t, char* bytes, std::size_t room) -> ssize_t {
    const std::size_t count = static_cast<HttpResponse*>(from)->read(std::span(bytes, room));
    return count > 0 ? static_cast<ssize_t>(count) : MHD_CONTENT_READER_END_OF_STREAM;
  };
  const auto release = [](void* from) { delete static_cast<HttpResponse*>(from); };
  auto* owned = new HttpResponse(std::move(response));
  Reply reply(MHD_create_response_from_callback(length, block_bytes, read, owned, release),
              MHD_destroy_response);
  MHD_add_response_header(reply.get(), MHD_HTTP_HEADER_CONTENT_TYPE, owned->type.c_str());
  MHD_add_response_header(reply.get(), MHD_HTTP_HEADER_CONNECTION, "close");
  return reply;
}

}  // namespace

struct HttpServer::Callbacks {
  static MHD_Result answer(void* self, MHD_Connection* connection, const char* url,
                           const char* method, const char*, const char*, std::size_t*, void**) {
    const HttpServer& server = *static_cast<HttpServer*>(self);
    const std::string_view path = url, prefix = path.substr(0, server.secret_.size() + 2);
    // Digests are compared, so that the time taken says nothing of the secret.
    if (proto::proof_of(server.secret_, prefix) !=
        proto::proof_of(server.secret_, '/' + server.secret_ + '/')) {
      return refuse(connection, MHD_HTTP_NOT_FOUND);
    }
    if (method != std::string_view("GET") && method != std::string_view("HEAD")) {
      return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
    }
    std::uint64_t first = 0, last = INT64_MAX;
    const char* range =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_RANGE);
    const bool ranged =
        range && std::sscanf(range, "bytes=%18" SCNu64 "-%18" SCNu64, &first, &last) >= 1;
    if (first > std::min<std::uint64_t>(last, INT64_MAX)) {
      return refuse(connection, MHD_HTTP_RANGE_NOT_SATISFIABLE);
    }
    HttpRequest request{std::string(path.substr(prefix.size()))};
    if (ranged) request.offset = first;
    std::optional<HttpResponse> response = server.handler_(request);
    if (!response) return refuse(connection, MHD_HTTP_NOT_FOUND);

    // A paused player reads nothing for as long as it likes.
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    if (!response->size) {
      const Reply reply = stream_reply(std::move(*response), MHD_SIZE_UNKNOWN);
      return MHD_queue_response(connection, MHD_HTTP_OK, reply.get());
    }
    const std::uint64_t size = *response->size;
    last = std::min(last, size - 1);
    const Reply reply = stream_reply(std::move(*response), last + 1 - first);
    MHD_add_response_header(reply.get(), MHD_HTTP_HEADER_ACCEPT_RANGES, "bytes");
    MHD_add_response_header(reply.get(), MHD_HTTP_HEADER_CONTENT_RANGE,
                            fmt::format("bytes {}-{}/{}", first, last, size).c_str());
    return MHD_queue_response(connection, MHD_HTTP_PARTIAL_CONTENT, reply.get());
  }
};

HttpServer::HttpServer(Handler handler)
    : handler_(std::move(handler)), secret_(proto::random_token()) {
  constexpr unsigned most_connections = 64, strangers_patience_s = 5;
  sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  daemon_ = MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0,
                             nullptr, nullptr, Callbacks::answer, this, MHD_OPTION_SOCK_ADDR,
                             &loopback, MHD_OPTION_CONNECTION_LIMIT, most_connections,
                             MHD_OPTION_CONNECTION_TIMEOUT, strangers_patience_s, MHD_OPTION_END);
  if (!daemon_) {
    throw std::system_error(errno, std::generic_category(), "cannot listen on 127.0.0.1");
  }
}

HttpServer::~HttpServer() { MHD_stop_daemon(daemon_); }

std::string HttpServer::url(const std::string& name) const {
  return fmt::format("http://127.0.0.1:{}/{}/{}",
                     MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port, secret_, name);
}

}  // namespace ebbscale::client
