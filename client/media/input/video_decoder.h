#pragma once

#include <functional>
#include <optional>
#include <string>

#include "client/media/filter.h"
#include "client/media/input/demuxer.h"
#include "client/media/input/orientation.h"
#include "client/media/pixel_format.h"

namespace ebbscale::client {

// What holds for a whole video, taken from its first frame.
struct VideoInfo {
  int width = 0;
  int height = 0;
  PixelFormat stored;   // as the file has it, except that a palette counts as its colours
  PixelFormat working;  // as frames are delivered: planes that the daemon takes, and any alpha
  AVRational pixel_aspect{0, 1};
  AVRational time_base{};
  AVRational frame_rate{};
  Orientation orientation;
  bool lossless_picture = false;
  bool transparent = false;  // many files have an alpha plane in which everything is opaque
  Frame first;               // in the working format; also has the colour tags and any HDR data
};

// Turns packets into progressive frames of one size and format, with rising timestamps.
class VideoDecoder {
 public:
  struct Callbacks {
    // Asked of each frame's timestamp before any work is spent on the frame.
    std::function<bool(std::int64_t)> wanted;
    std::function<void(Frame)> deliver;
    std::function<void(const std::string&)> damaged;
    // Told of each change that is made to the picture besides its size doubling.
    std::function<void(const std::string&)> note;
  };

  VideoDecoder(const Demuxer& input, int threads, Callbacks callbacks);

  void decode(const AVPacket& packet);
  void flush();
  // Forgets the frames before a seek. It may then leave out those before `first_wanted`.
  void restart(std::int64_t first_wanted);
  // Changes the working format, once the frames on their way have been delivered.
  void work_in(const PixelFormat& format);

  // Complete once a frame has been delivered.
  const VideoInfo& info() const { return info_; }
  // Where the frames decoded so far end, in the time base; absent before the first.
  std::optional<std::int64_t> position() const { return next_pts_; }

 private:
  void try_hardware();
  void send(const AVPacket* packet);
  void stamp(AVFrame& frame);
  PixelFormat identify(AVFrame& frame) const;
  void describe(AVFrame& frame, const PixelFormat& format);
  std::string resizing(AVFrame& frame, const PixelFormat& format);
  void normalise(Frame frame);
  void deliver(Frame frame);

  const Demuxer& input_;
  Callbacks callbacks_;
  Codec decoder_;
  Filter filter_;
  VideoInfo info_;
  Packet first_packet_;
  Frame tags_;  // the right ones, where the decoder is MediaCodec, which guesses
  std::int64_t first_wanted_ = INT64_MIN;
  std::int64_t last_pts_ = INT64_MIN;
  std::optional<std::int64_t> next_pts_;
  AVRational first_pixel_aspect_{0, 1};  // the codec's, which the container's may overrule
  bool interlaced_ = false;
  bool resized_ = false;
};

}  // namespace ebbscale::client
