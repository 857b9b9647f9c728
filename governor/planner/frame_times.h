// How long a stream's frames take at each exit, learnt from the frames themselves.
#pragma once

#include <vector>

#include "governor/job.h"

namespace ebbscale::governor {

class FrameTimes {
 public:
  explicit FrameTimes(const Job& job);

  // `at_top` is the kernels' time, scaled to the top clock.
  void add(int exit, Seconds at_top, Seconds host_time);

  // Begins with the times of another stream of the same work.
  void inherit(const FrameTimes& earlier);

  int frames() const { return frames_; }
  bool known() const { return inherited_ || frames_ > 0; }
  // Until they are known these are right only in proportion to one another.
  const std::vector<Seconds>& at_top() const { return at_top_; }
  Seconds host_time() const { return host_time_; }
  // The relative deviation from frame to frame.
  double spread() const;

 private:
  void scale(int exit, double factor, bool alone);

  std::vector<Seconds> at_top_;
  std::vector<int> frames_at_;  // each exit
  Seconds host_time_{};
  double variance_;
  int frames_ = 0;
  bool inherited_ = false;
  int last_exit_ = 0;
  bool came_down_ = false;   // to that exit
  int frames_in_a_row_ = 0;  // at that exit
  int outliers_ = 0;         // in a row: above 0 for slow ones, below for fast
};

}  // namespace ebbscale::governor
