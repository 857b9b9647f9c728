#pragma once

#include <functional>

#include "client/media/libav.h"

namespace ebbscale::client {

// Encodes 8-bit 4:2:0 frames with x264 and decodes them again, to give them its artefacts.
class RoundTrip {
 public:
  // Timestamps count frames, at this rate. x264 spends fewer bits on each frame of a faster video.
  static constexpr AVRational time_base{1, 25};

  // Frames come out to `deliver` in order, some time after they went in. A CRF of 0 is lossless,
  // and needs no x264.
  RoundTrip(int width, int height, double crf, std::function<void(Frame)> deliver);

  void push(Frame frame);
  void flush();

 private:
  void encode(const AVFrame* frame);
  void decode(const AVPacket* packet);

  std::function<void(Frame)> deliver_;
  Codec encoder_;  // null if lossless
  Codec decoder_;
};

}  // namespace ebbscale::client
