#include "client/commands/play/film.h"

#include <algorithm>

#include "client/system/interrupt.h"

namespace ebbscale::client {
namespace {

Source open_source(const std::string& input, SourceOptions part) {
  part.for_player = part.seeking = true;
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

// The rest of the head, then a part, then its closing. Nothing is upscaled until the part is read.
class Film::Body {
 public:
  Body(std::shared_ptr<Film> film, std::string_view head, std::optional<std::int64_t> offset,
       std::optional<std::int64_t> from_us)
      : film_(std::move(film)), ready_(head), offset_(offset), from_us_(from_us) {}
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;
  ~Body() {
    if (frames_) frames_->close();
  }

  std::size_t read(std::span<char> room) {
    const std::size_t count = next(room);
    if (offset_) *offset_ += count;
    return count;
  }

 private:
  std::size_t next(std::span<char> room) {
    if (ready_.empty() && closing_.empty()) {
      if (!frames_) frames_ = film_->feed(from_us_);
      const std::size_t count = frames_->read(room);
      if (count > 0 || !offset_) return count;
      ready_ = closing_ = film_->map_->closing(*offset_);
    }
    if (!ready_.empty()) return take(ready_, room);
    const std::size_t count = std::min(room.size(), zeros_left_);
    std::fill_n(room.begin(), count, 0);
    zeros_left_ -= count;
    return count;
  }

  std::shared_ptr<Film> film_;
  std::string_view ready_;
  std::optional<std::int64_t> offset_;
  std::optional<std::int64_t> from_us_;
  std::shared_ptr<Handover> frames_;
  std::string closing_;
  // More than a player reads ahead. libav cannot skip so long a Void, and reads until it ends.
  std::size_t zeros_left_ = 4 << 20;
};

Film::Film(const std::string& input, Upscaling& upscaling, FilmOptions options)
    : upscaling_(upscaling),
      options_(std::move(options)),
      source_(open_source(input, upscaling.source_options())),
      still_(source_.input().picture() && source_.single_frame()) {
  OutputFile file(
      [this](std::span<const char> bytes) { header_.append(bytes.begin(), bytes.end()); },
      "the player");
  Sink sink(source_, "stream.mkv", file, encoding());
  settings_ = upscaling.begin(source_, sink);
  if (source_.input().seekable()) map_.emplace(header_, source_.last_us());
}

EncoderChoice Film::encoding() const {
  return {.codec = "rawvideo", .text_as_ass = options_.plain_player};
}

std::optional<HttpResponse> Film::respond(std::optional<std::int64_t> offset) {
  HttpResponse response{.type = "video/x-matroska"};
  std::string_view head = header_;
  std::optional<std::int64_t> from_us;
  if (offset && map_) {
    response.size = map_->size();
    head = map_->head();
    // A player checks that the Void that it has skipped is all there.
    if (*offset == map_->size() - 1) {
      response.read = [](std::span<char> room) { return room[0] = 0, 1; };
      return response;
    }
    from_us = map_->time_us_at(*offset);
    if (!from_us && *offset > std::ssize(head)) return std::nullopt;
    head.remove_prefix(std::min<std::size_t>(*offset, head.size()));
    if (!from_us && options_.plain_player) from_us = 0;
  } else if (std::exchange(offset, std::nullopt).value_or(0) != 0) {
    return std::nullopt;
  }
  const auto body = std::make_shared<Body>(shared_from_this(), head, offset, from_us);
  response.read = [body](std::span<char> room) { return body->read(room); };
  return response;
}

std::shared_ptr<Handover> Film::feed(std::optional<std::int64_t> from_us) {
  const std::lock_guard lock(mutex_);
  if (handover_) handover_->close();
  handover_ = std::make_shared<Handover>();
  if (closed_) {
    handover_->close();
    return handover_;
  }
  // The stream before may be waiting for its input, which must not keep close() from the lock.
  feeding_ = std::async(std::launch::async, [this, from_us, player = handover_,
                                             earlier = std::move(feeding_)]() mutable {
    earlier = {};
    try {
      if (!player->closed()) stream_to(*player, from_us);
    } catch (const std::exception& error) {
      if (!interrupted() && !closed_) options_.failed(error.what());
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
    Viewer viewer{.speed = speed_};
    viewer.moved_on = [&] { return player.closed() || (new_speed = speed_ != viewer.speed); };
    upscaling_.stream(source_, settings_, sink, &viewer);
  }
  upscaling_.finish(sink);
}

}  // namespace ebbscale::client
