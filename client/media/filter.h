#pragma once

#include <functional>
#include <string>

#include "client/media/pixel_format.h"

struct AVFilterContext;
struct AVFilterGraph;

namespace ebbscale::client {

// Runs pictures or sound through a libavfilter chain. The chain, or the frames' format, may
// change from one frame to the next: the old graph is then drained and a new one built.
// Only the chain says what range and matrix a picture has; label the frames that come out.
class Filter {
 public:
  // Frames go in, and come out to `deliver`, with timestamps in `time_base`.
  Filter(AVRational time_base, std::function<void(Frame)> deliver)
      : time_base_(time_base), deliver_(std::move(deliver)) {}

  void push(Frame frame, const std::string& chain);
  void flush();

 private:
  struct FreeGraph {
    void operator()(AVFilterGraph* graph) const;
  };

  std::string source_for(const AVFrame& frame) const;
  void build();
  void drain();

  AVRational time_base_;
  std::function<void(Frame)> deliver_;
  std::string description_;
  std::unique_ptr<AVFilterGraph, FreeGraph> graph_;
  AVColorPrimaries primaries_ = AVCOL_PRI_UNSPECIFIED;  // of the latest frame
  AVColorTransferCharacteristic transfer_ = AVCOL_TRC_UNSPECIFIED;
  AVFilterContext* source_ = nullptr;
  AVFilterContext* sink_ = nullptr;
};

// One picture in another format, and labelled so.
Frame converted(Frame frame, const PixelFormat& from, const PixelFormat& to);

}  // namespace ebbscale::client
