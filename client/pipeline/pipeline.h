#pragma once

#include <functional>

#include "client/lib/frame_stream.h"
#include "client/media/input/source.h"
#include "client/media/output/sink.h"
#include "client/pipeline/link_meter.h"

namespace ebbscale::client {

// Told of each reply, and of how many seconds of video are done with it.
using FrameObserver =
    std::function<void(const v1::UpscaleReply& reply, const Trip& trip, double done_s)>;

// A player that asks for its frames, and seeks.
struct Viewer {
  double speed = 1;
  // Asked between frames. If it says so, the pipeline ends early, and may be run again from there.
  std::function<bool()> pace_changed;
  // Likewise, but the frames that are in flight are given up.
  std::function<bool()> left;
};

// Runs all of `source` through the daemon into `sink`. One thread decodes and sends, one receives,
// and this one encodes, with a few frames between them, so that the daemon is never idle.
// In a live stream no frame is sent before its time, and that clock stops while only the sink is
// waited for, as when a player is paused. A skipped frame repeats the last picture.
// For a `viewer`, a frame also goes early when the daemon has none, until the player has enough.
void run_pipeline(Source& source, FrameStream& stream, const v1::StreamSettings& settings,
                  Sink& sink, const FrameObserver& observe, const Viewer* viewer);

// How long after its due time a live frame's picture may come back: its deadline, and a period for
// each way. A frame that could not even be sent by then is skipped.
Seconds live_allowance(const v1::StreamSettings& settings);

}  // namespace ebbscale::client
