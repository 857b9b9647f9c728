#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "client/media/input/demuxer.h"
#include "client/media/input/interleaver.h"
#include "client/media/input/video_decoder.h"

namespace ebbscale::client {

struct SourceOptions {
  std::int64_t start_us = 0;  // counted from the file's own start
  std::optional<std::int64_t> duration_us;
  int size_divisor = 1;  // what the caller divides a frame's size by before it is upscaled
  // The input may be a URL, and items come in order of time, as a player needs them.
  bool for_player = false;
  // Timestamps count from the file's own start, wherever reading begins.
  bool seeking = false;
  // Asked, on any thread, while the input is waited for.
  std::function<bool()> unwanted = [] { return false; };
  // Told what is done to the picture besides upscaling, on the thread that is reading.
  std::function<void(const std::string&)> note = [](const std::string&) {};
};

// The chosen part of an input, in file order: decoded video frames, and the packets of the other
// tracks. Timestamps are the file's own, unless a start is given, which then becomes zero.
class Source {
 public:
  using Item = std::variant<Frame, Packet>;

  // Decodes the first frame, so that an input which is of no use is refused here.
  Source(const std::string& path, SourceOptions options);

  std::optional<Item> next();
  // Goes on from that time of a seekable input. Only with SourceOptions::seeking.
  void seek(std::int64_t time_us);
  // Makes next() come to an end. May be called from any thread.
  void cancel() { input_.cancel(); }

  const Demuxer& input() const { return input_; }
  const VideoInfo& video() const { return decoder_.info(); }
  // Changes the working format, for an output that holds less. Call before next().
  void work_in(const PixelFormat& format);
  // Call before next().
  bool single_frame();
  // The input's time that the output calls zero.
  std::int64_t origin_us() const;
  // The input's time at which the chosen part ends, if it ends before the file does.
  std::optional<std::int64_t> end_us() const { return end_us_; }
  // How long the chosen part is, where that is known beforehand.
  std::optional<double> length_s() const;
  // The output's time at which it ends. Only with SourceOptions::seeking, of a seekable input.
  std::int64_t last_us() const;
  // Where and how the input first broke; empty if it has not.
  const std::string& damage() const { return damage_; }

 private:
  void skip_to_start();
  void read_more();
  void await_all_tracks();
  bool wanted(std::int64_t pts);
  void keep(Packet packet);
  bool shift(AVPacket& packet) const;
  void on_damage(const std::string& cause);

  SourceOptions options_;
  Demuxer input_;
  Interleaver packets_;
  VideoDecoder decoder_;
  std::int64_t start_us_ = INT64_MIN;
  std::optional<std::int64_t> end_us_;
  std::int64_t origin_ = 0;  // in the video's time base
  bool ragged_start_ = false;
  std::deque<Item> ready_;
  std::int64_t frames_ = 0;
  std::set<int> unfinished_;  // the video and sound tracks that have not reached the end
  bool ended_ = false;
  std::string damage_;
};

}  // namespace ebbscale::client
