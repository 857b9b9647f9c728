#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "client/commands/upscaling.h"
#include "client/http/handover.h"
#include "client/http/server.h"
#include "client/media/output/seek_map.h"

namespace ebbscale::client {

// The fault is in this input, and not in the daemon or the command line.
struct RefusedInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct FilmOptions {
  // The player takes none of our settings, and is told of --start in some other way.
  bool plain_player = false;
  // Told of the failure that ended a stream, on that stream's thread.
  std::function<void(const std::string&)> failed;
};

// One input as a Matroska file, doubled as a player reads it; SeekMap has the layout. One response
// at a time is fed: the latest to have asked for frames, since that is how a player seeks.
class Film : public std::enable_shared_from_this<Film> {
 public:
  // Meets every refusal.
  Film(const std::string& input, Upscaling& upscaling, FilmOptions options);

  bool seekable() const { return map_.has_value(); }
  bool still() const { return still_; }
  void set_speed(double speed) { speed_ = speed; }

  // Without an offset it cannot be sought in. Absent for an offset at which no part begins.
  std::optional<HttpResponse> respond(std::optional<std::int64_t> offset);
  // Ends every response, and returns once the daemon is no longer used. Call before the last owner
  // lets go.
  void close();

 private:
  class Body;

  std::shared_ptr<Handover> feed(std::optional<std::int64_t> from_us);
  void stream_to(Handover& player, std::optional<std::int64_t> from_us);
  EncoderChoice encoding() const;

  Upscaling& upscaling_;
  FilmOptions options_;
  Source source_;
  bool still_;
  v1::StreamSettings settings_;
  std::string header_;
  std::optional<SeekMap> map_;
  std::atomic<double> speed_ = 1;

  std::mutex mutex_;
  std::atomic<bool> closed_ = false;
  bool unread_ = true;  // the feeding thread's
  std::shared_ptr<Handover> handover_;
  std::future<void> feeding_;
};

}  // namespace ebbscale::client
