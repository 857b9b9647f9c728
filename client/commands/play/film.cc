#include "client/commands/play/film.h"

#include <algorithm>

#include "client/system/interrupt.h"

namespace ebbscale::client {
namespace {

Source open_source(const std::string& input, SourceOptions part, const Viewing& viewing) {
  part.for_player = part.seeking = true;
  part.unwanted = [&viewing] { return viewing.abandoned.load(); };
  try {
    return {input, part};
  } catch (const std::runtime_error& error) {
    check_interrupt();
    throw RefusedInput(error.what());
  }
}

// Moves the beginning of `bytes` into `room`.
std::size_t take(std::string_view& bytes, std::span<char> room) {
  const std::size_t count = bytes.copy(room.data(), room.size());
  bytes.remove_prefix(count);
  return count;
}

}  // namespace

// Some bytes that are ready, then a part, then its closing. Nothing is upscaled until the part is
// read.
class Film::Body {
 public:
  Body(std::shared_ptr<Film> film, std::string_view ready, std::optional<std::int64_t> offset,
       std::optional<std::int64_t> from_us)
      : film_(std::move(film)),
        turn_(++film_->requests_),
        ready_(ready),
        offset_(offset),
        from_us_(from_us) {}
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;
  ~Body() {
    if (frames_) frames_->close();
  }

  // There is then no part.
  void close_with(std::string closing) { ready_ = closing_ = std::move(closing); }

  std::size_t read(std::span<char> room) {
    const std::size_t count = next(room);
    if (offset_) *offset_ += count;
    return count;
  }

 private:
  std::size_t next(std::span<char> room) {
    if (ready_.empty() && closing_.empty()) {
      if (!frames_) frames_ = film_->feed(turn_, from_us_);
      const std::size_t count = frames_->read(room);
      if (count > 0 || !offset_) return count;
      close_with(SeekMap::skip(*offset_, SeekMap::size));
    }
    if (!ready_.empty()) return take(ready_, room);
    const std::size_t count = std::min(room.size(), zeros_left_);
    std::fill_n(room.begin(), count, 0);
    zeros_left_ -= count;
    return count;
  }

  std::shared_ptr<Film> film_;
  std::int64_t turn_;
  std::string_view ready_;
  std::optional<std::int64_t> offset_;
  std::optional<std::int64_t> from_us_;
  std::shared_ptr<Handover> frames_;
  std::string closing_;
  // More than a player reads ahead. libav cannot skip so long a Void, and reads until it ends.
  std::size_t zeros_left_ = 4 << 20;
};

Film::Film(const std::string& input, Upscaling& upscaling, const Viewing& viewing)
    : upscaling_(upscaling),
      viewing_(viewing),
      source_(open_source(input, upscaling.source_options(), viewing)),
      still_(source_.input().picture() && source_.single_frame()) {
  OutputFile file(
      [this](std::span<const char> bytes) { header_.append(bytes.begin(), bytes.end()); },
      "the player");
  Sink sink(source_, "stream.mkv", file, encoding());
  settings_ = upscaling.begin(source_, sink);
  // An exact seek has the frames upscaled from the cue before it, so cues are close. But without
  // our script, mpv takes one that is up to 5 ms after the frame that it seeks.
  const int cue_step_ms = viewing_.plain_player ? 50 : 25;
  if (source_.input().seekable()) map_.emplace(header_, source_.last_us(), cue_step_ms);
}

EncoderChoice Film::encoding() const {
  return {.codec = "rawvideo", .text_as_ass = viewing_.plain_player};
}

std::optional<HttpResponse> Film::respond(std::optional<std::int64_t> offset) {
  HttpResponse response{.type = "video/x-matroska"};
  std::shared_ptr<Body> body;
  if (offset && map_) {
    response.size = SeekMap::size;
    body = body_at(*offset);
  } else if (offset.value_or(0) == 0) {
    body = std::make_shared<Body>(shared_from_this(), header_, std::nullopt, std::nullopt);
  }
  if (!body) return std::nullopt;
  response.read = [body](std::span<char> room) { return body->read(room); };
  return response;
}

std::shared_ptr<Film::Body> Film::body_at(std::int64_t offset) {
  const std::lock_guard lock(mutex_);
  const auto make = [&](std::string_view ready, std::optional<std::int64_t> from_us) {
    return std::make_shared<Body>(shared_from_this(), ready, offset, from_us);
  };
  const auto only = [&](std::string bytes) {
    std::shared_ptr<Body> body = make("", std::nullopt);
    body->close_with(std::move(bytes));
    return body;
  };
  // A player checks that a Void that it has skipped is all there, by reading its last byte.
  constexpr std::string_view zero("\0", 1);
  if (offset == SeekMap::size - 1) return only(std::string(zero));
  if (offset <= std::ssize(map_->head())) {
    highest_part_ = 0;
    moved_to_us_.reset();
    return make(std::string_view(map_->head()).substr(offset),
                viewing_.plain_player ? std::optional(0) : std::nullopt);
  }
  if (moved_to_us_ && (offset == highest_part_ || offset == highest_part_ - 1)) {
    return make(zero.substr(0, highest_part_ - offset), moved_to_us_);
  }
  std::optional<std::int64_t> from_us = map_->time_us_at(offset);
  if (!from_us) return nullptr;
  // mpv drops the sound from before its cue. So our script has it take an earlier one, and the
  // picture begins that much later.
  if (!viewing_.plain_player && *from_us > 0) *from_us += sound_run_up_us;
  // On a change of track, mpv goes back a second and drops packets until their offsets have passed
  // those that it has. In a lower part they never would, so it is sent on to a higher one.
  if (viewing_.plain_player && offset < highest_part_) {
    highest_part_ = map_->spare_part_after(highest_part_);
    moved_to_us_ = from_us;
    return only(SeekMap::skip(offset, highest_part_));
  }
  highest_part_ = offset;
  moved_to_us_.reset();
  return make("", from_us);
}

std::shared_ptr<Handover> Film::feed(std::int64_t turn, std::optional<std::int64_t> from_us) {
  const std::lock_guard lock(mutex_);
  auto handover = std::make_shared<Handover>();
  if (closed_ || turn < fed_turn_) {
    handover->close();
    return handover;
  }
  fed_turn_ = turn;
  if (handover_) handover_->close();
  handover_ = handover;
  // The stream before may be waiting for its input, which must not keep close() from the lock.
  feeding_ = std::async(std::launch::async, [this, from_us, player = handover_,
                                             earlier = std::move(feeding_)]() mutable {
    earlier = {};
    try {
      if (!player->closed()) stream_to(*player, from_us);
    } catch (const std::exception& error) {
      if (!interrupted() && !closed_) viewing_.failed(error.what());
    }
    player->close();
  });
  return handover_;
}

void Film::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  if (handover_) handover_->close();
  source_.cancel();
  feeding_ = {};
}

void Film::stream_to(Handover& player, std::optional<std::int64_t> from_us) {
  const bool unread = std::exchange(unread_, false);
  if (map_ && (from_us || !unread)) {
    // Matroska's times are whole milliseconds, to which a frame's may be rounded up.
    constexpr std::int64_t rounding_us = 500;
    source_.seek(from_us.value_or(upscaling_.source_options().start_us) - rounding_us);
  }
  bool past_header = false;
  OutputFile file(
      [&](std::span<const char> bytes) {
        if (past_header) player.write(bytes);
      },
      "the player");
  Sink sink(source_, "stream.mkv", file, encoding());
  sink.begin();
  past_header = true;

  // The daemon plans for one frame rate, so each speed is a stream of its own.
  for (bool new_speed = true; std::exchange(new_speed, false);) {
    Viewer viewer{.speed = viewing_.speed};
    viewer.pace_changed = [&] { return new_speed = viewing_.speed != viewer.speed; };
    viewer.left = [&] { return player.closed(); };
    upscaling_.stream(source_, settings_, sink, &viewer);
  }
  upscaling_.finish(sink);
}

}  // namespace ebbscale::client
