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

// What a film knows of its player. It must outlast the film.
struct Viewing {
  // The player takes none of our settings, and is told of --start in some other way.
  bool plain_player = false;
  // Told of the failure that ended a stream, on that stream's thread.
  std::function<void(const std::string&)> failed;
  std::atomic<double> speed = 1;
  // The player has stopped waiting for the film to open.
  std::atomic<bool> abandoned = false;
};

// One input as a Matroska file, doubled as a player reads it; SeekMap has the layout. One response
// at a time is fed: the latest of those that are read, since that is how a player seeks.
class Film : public std::enable_shared_from_this<Film> {
 public:
  // Meets every refusal.
  Film(const std::string& input, Upscaling& upscaling, const Viewing& viewing);

  bool seekable() const { return map_.has_value(); }
  bool still() const { return still_; }

  // Without an offset it cannot be sought in. Absent for an offset at which no part begins.
  std::optional<HttpResponse> respond(std::optional<std::int64_t> offset);
  // Ends every response, and returns once the daemon is no longer used. Call before the last owner
  // lets go.
  void close();

 private:
  class Body;

  std::shared_ptr<Body> body_at(std::int64_t offset);
  std::shared_ptr<Handover> feed(std::int64_t turn, std::optional<std::int64_t> from_us);
  void stream_to(Handover& player, std::optional<std::int64_t> from_us);
  EncoderChoice encoding() const;

  Upscaling& upscaling_;
  const Viewing& viewing_;
  Source source_;
  bool still_;
  v1::StreamSettings settings_;
  std::string header_;
  std::optional<SeekMap> map_;
  std::atomic<std::int64_t> requests_ = 0;

  std::mutex mutex_;
  std::atomic<bool> closed_ = false;
  bool unread_ = true;                       // the feeding thread's
  std::int64_t highest_part_ = 0;            // the offset of the latest part
  std::optional<std::int64_t> moved_to_us_;  // its time, if it is a spare one
  std::int64_t fed_turn_ = 0;
  std::shared_ptr<Handover> handover_;
  std::future<void> feeding_;
};

}  // namespace ebbscale::client
