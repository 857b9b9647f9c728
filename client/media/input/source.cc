#include "client/media/input/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <thread>

#include "client/system/interrupt.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

constexpr std::int64_t in_step_window_us = 2'000'000;

// Older x264 coded 4:4:4 wrongly, and only the first frame tells the decoder to allow for that.
// The decoder remembers it across a seek.
bool needs_first_frame(const AVCodecParameters& track) {
  return track.codec_id == AV_CODEC_ID_H264 && track.profile == AV_PROFILE_H264_HIGH_444_PREDICTIVE;
}

// Decoding is the cheapest stage, except after a seek, when a viewer waits for seconds of it.
int decoder_threads(const Demuxer& input, const SourceOptions& options) {
  constexpr unsigned most = 4;
  return options.seeking && input.seekable()
             ? std::min(std::thread::hardware_concurrency() + 1, most)
             : 1;
}

}  // namespace

Source::Source(const std::string& path, SourceOptions options)
    : options_(std::move(options)),
      input_(path, options_.size_divisor, options_.for_player, options_.unwanted),
      packets_(input_, options_.for_player ? in_step_window_us : 0),
      decoder_(input_, decoder_threads(input_, options_),
               {.wanted = [this](std::int64_t pts) { return wanted(pts); },
                .deliver =
                    [this](Frame frame) {
                      ready_.emplace_back(std::move(frame));
                      ++frames_;
                    },
                .damaged = [this](const std::string& cause) { on_damage(cause); },
                .note = options_.note}) {
  if (options_.duration_us) end_us_ = input_.start_us() + options_.start_us + *options_.duration_us;
  await_all_tracks();
  if (options_.start_us > 0) skip_to_start();
  ragged_start_ = options_.start_us > 0 || input_.broadcast();

  while (frames_ == 0 && !ended_) read_more();
  check_interrupt();
  if (frames_ == 0 && !damage_.empty()) throw std::runtime_error(damage_);
  if (frames_ == 0) {
    const bool trimmed = options_.start_us > 0 || options_.duration_us;
    throw std::runtime_error(
        input_.name() + " has no frames" +
        (trimmed ? " in the part that --start and --duration choose" : " that can be decoded"));
  }
  if (options_.seeking) {
    origin_ =
        av_rescale_q(std::max<std::int64_t>(input_.start_us(), 0), microseconds, video().time_base);
  } else if (options_.start_us > 0) {
    origin_ = video().first->pts;
  }
}

void Source::skip_to_start() {
  start_us_ = input_.start_us() + options_.start_us;
  // Video that is refreshed a strip at a time is whole only some seconds after a key frame.
  constexpr std::int64_t settling_us = 5'000'000;
  if (needs_first_frame(*input_.video().codecpar)) {
    if (!input_.seekable() || options_.start_us <= settling_us) return;
    while (!decoder_.position() && !ended_) read_more();
    if (frames_ > 0 || ended_) return;
    decoder_.restart(INT64_MIN);
    ready_.clear();
    await_all_tracks();
  }
  packets_.restart(run_up(input_, start_us_ - settling_us));
}

void Source::await_all_tracks() {
  const AVFormatContext& container = input_.container();
  for (const AVStream* stream : std::span(container.streams, container.nb_streams)) {
    const bool sound =
        stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO && stream->discard != AVDISCARD_ALL;
    if (stream == &input_.video() || sound) unfinished_.insert(stream->index);
  }
}

void Source::seek(std::int64_t time_us) {
  start_us_ = origin_us() + time_us;
  decoder_.restart(av_rescale_q_rnd(start_us_, microseconds, video().time_base, AV_ROUND_DOWN));
  packets_.restart(run_up(input_, start_us_));
  ready_.clear();
  await_all_tracks();
  ragged_start_ = true;
  ended_ = false;
}

std::optional<Source::Item> Source::next() {
  while (true) {
    while (ready_.empty() && !ended_) read_more();
    if (ready_.empty()) return std::nullopt;
    Item item = std::move(ready_.front());
    ready_.pop_front();
    if (Frame* frame = std::get_if<Frame>(&item)) {
      (*frame)->pts -= origin_;
      return item;
    }
    if (shift(*std::get<Packet>(item))) return item;
  }
}

void Source::work_in(const PixelFormat& format) {
  const PixelFormat before = video().working;
  if (format == before) return;
  decoder_.work_in(format);
  for (Item& item : ready_) {
    if (Frame* frame = std::get_if<Frame>(&item)) {
      *frame = converted(std::move(*frame), before, format);
    }
  }
}

bool Source::single_frame() {
  while (frames_ == 1 && !ended_) read_more();
  return frames_ == 1;
}

std::int64_t Source::origin_us() const {
  return av_rescale_q(origin_, video().time_base, microseconds);
}

std::optional<double> Source::length_s() const {
  const AVStream& stream = input_.video();
  std::int64_t length_us = options_.duration_us.value_or(INT64_MAX);
  const std::int64_t whole_us = stream.duration > 0
                                    ? av_rescale_q(stream.duration, stream.time_base, microseconds)
                                    : input_.container().duration;
  if (whole_us > options_.start_us) length_us = std::min(length_us, whole_us - options_.start_us);
  return length_us == INT64_MAX ? std::nullopt : std::optional(length_us * 1e-6);
}

std::int64_t Source::last_us() const {
  return std::min(input_.length_us(), end_us_.value_or(INT64_MAX) - origin_us());
}

void Source::read_more() {
  const int video_index = input_.video().index;
  auto [packet, fault] = unfinished_.empty() ? Read{} : packets_.next();
  const bool video_wanted = unfinished_.contains(video_index);
  if (!fault.empty() && video_wanted) on_damage(fault);
  if (!packet) {
    decoder_.flush();
    ended_ = true;
    return;
  }
  // A sound track that stops early never reaches the end, and must not keep us reading.
  constexpr std::int64_t interleaving_us = 10'000'000;
  if (packet->stream_index != video_index) {
    keep(std::move(packet));
  } else if (video_wanted) {
    decoder_.decode(*packet);
  } else if (end_us_ && av_compare_ts(packet->dts, video().time_base, *end_us_ + interleaving_us,
                                      microseconds) > 0) {
    unfinished_.clear();
  }
}

bool Source::wanted(std::int64_t pts) {
  ragged_start_ = false;
  const std::int64_t time_us = av_rescale_q(pts, video().time_base, microseconds);
  if (time_us < start_us_) damage_.clear();
  if (time_us >= end_us_.value_or(INT64_MAX)) unfinished_.erase(input_.video().index);
  return time_us >= start_us_ && unfinished_.contains(input_.video().index);
}

void Source::keep(Packet packet) {
  packet->time_base = input_.container().streams[packet->stream_index]->time_base;
  if (packet->pts == AV_NOPTS_VALUE) packet->pts = packet->dts;
  if (packet->pts == AV_NOPTS_VALUE) {
    // Without a time of its own, it belongs with the video beside it.
    packet->pts = packet->dts =
        av_rescale_q(decoder_.position().value_or(0), video().time_base, packet->time_base);
  }
  const auto time_us = [&](std::int64_t stamp) {
    return av_rescale_q(stamp, packet->time_base, microseconds);
  };
  if (time_us(packet->pts) >= end_us_.value_or(INT64_MAX)) {
    unfinished_.erase(packet->stream_index);
  } else if (time_us(packet->pts + packet->duration) + (options_.seeking ? sound_run_up_us : 0) >=
             start_us_) {
    ready_.emplace_back(std::move(packet));
  }
}

// Moves a packet to the output's timeline. False if it falls before the start.
bool Source::shift(AVPacket& packet) const {
  const bool subtitle = input_.container().streams[packet.stream_index]->codecpar->codec_type ==
                        AVMEDIA_TYPE_SUBTITLE;
  if (subtitle && end_us_) {
    const std::int64_t end = av_rescale_q(*end_us_, microseconds, packet.time_base);
    packet.duration = std::min(packet.duration, end - packet.pts);
  }
  if (options_.start_us == 0 && !options_.seeking) return true;
  const std::int64_t origin = av_rescale_q(origin_, video().time_base, packet.time_base);
  packet.pts -= origin;
  if (packet.dts != AV_NOPTS_VALUE) packet.dts -= origin;
  if (packet.pts >= 0 || options_.seeking) return true;
  packet.duration += packet.pts;
  packet.dts = packet.pts = 0;
  return subtitle && packet.duration > 0;
}

void Source::on_damage(const std::string& cause) {
  if (!damage_.empty() || ragged_start_ || !unfinished_.contains(input_.video().index)) return;
  const double position_s = decoder_.position().value_or(0) * av_q2d(video().time_base);
  const std::string place =
      input_.picture() ? "" : " near " + clock_text(position_s - input_.start_us() * 1e-6, 2);
  damage_ = fmt::format("{} is damaged or truncated{}: {}", input_.name(), place, cause);
}

}  // namespace ebbscale::client
