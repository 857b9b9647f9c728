#pragma once

#include <deque>
#include <map>

#include "client/media/input/run_up.h"

namespace ebbscale::client {

// A file may keep a second of video and then that second's sound. This reads ahead, while the
// video is still small, and gives the packets in order of time. Each track keeps its own order.
class Interleaver {
 public:
  // With no `window_us`, packets come in the file's order.
  Interleaver(Demuxer& input, std::int64_t window_us) : input_(input), window_us_(window_us) {}

  Read next();
  // Forgets what it holds, and goes on from a run-up.
  void restart(std::deque<Read> run_up);

 private:
  struct Held {
    Read read;
    std::int64_t time_us;
  };

  Read read();
  void hold(Read read);
  std::deque<Held>* earliest();

  Demuxer& input_;
  std::int64_t window_us_;
  std::deque<Read> run_up_;
  std::map<int, std::deque<Held>> tracks_;
  std::int64_t latest_us_ = 0;
  std::int64_t bytes_ = 0;
  std::optional<Read> end_;
};

}  // namespace ebbscale::client
