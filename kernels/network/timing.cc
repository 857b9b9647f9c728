#include "kernels/network/timing.h"

#include <array>

#include "kernels/frames/frame_pass.h"
#include "kernels/reference/test_picture.h"

namespace ebbscale::kernels {

FrameTimes time_frames(Session& session, int exit, std::size_t fewest,
                       std::chrono::duration<double> duration) {
  using std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;
  std::array<Slot, 2> slots;
  for (const int time : {0, 1}) {
    slots[time] = session.slot_with(test_picture(session.format(), time));
    FramePass(session, time == 0 ? 1 : exit, slots[time]).finish();
  }

  FrameTimes times;
  times.launches_ms.resize(session.launches(exit).size());
  const auto end = steady_clock::now() + duration;
  while (times.frames_ms.size() < fewest || steady_clock::now() < end) {
    const auto started = steady_clock::now();
    FramePass pass(session, exit, slots[times.frames_ms.size() % 2]);
    pass.finish();
    times.frames_ms.push_back(Milliseconds(steady_clock::now() - started).count());
    for (std::size_t i = 0; i < pass.events().size(); ++i) {
      times.launches_ms[i].push_back(Milliseconds(interval_of(pass.events()[i]).length()).count());
    }
  }
  return times;
}

}  // namespace ebbscale::kernels
