#include "kernels/reference/self_check.h"

#include <algorithm>
#include <utility>

#include "kernels/reference/reference.h"
#include "kernels/reference/test_picture.h"

namespace ebbscale::kernels {
namespace {

// Rounding every layer's values to half can add up to more than float's one code.
constexpr int half_tolerance = 3;

// Plays frames at these exits, and returns the largest difference. The reference is given the
// device's own last picture, so that errors do not add up.
int play(Session& session, const std::vector<int>& exits, int time) {
  const FrameFormat& format = session.format();
  session.forget();
  std::optional<LastFrame> last;
  int largest = 0;
  for (const int exit : exits) {
    const Pixels frame = test_picture(format, time++), picture = session.upscale(exit, frame);
    const Pixels expected = reference_upscale(session.network().graph(), exit, format, frame, last);
    largest = std::max(largest, largest_difference(format, picture, expected));
    last = {frame, picture};
  }
  return largest;
}

// Thin frames that reach into a second work-group, on each axis where `format` stays within one.
std::vector<FrameFormat> past_one_work_group(const Network& network, const FrameFormat& format) {
  int columns = 0, rows = 0;
  for (const Kernel& kernel : network.kernels(format).chains) {
    if (kernel.tile().columns == Tile::all) continue;
    columns = std::max(columns, kernel.tile().columns * static_cast<int>(kernel.work_group()[0]));
    rows = std::max(rows, kernel.tile().rows * static_cast<int>(kernel.work_group()[1]));
  }
  std::vector<FrameFormat> formats;
  if (columns >= format.width) formats.push_back({columns + 3, 1, Layout::grey, format.bit_depth});
  if (rows >= format.height) formats.push_back({3, rows + 3, Layout::grey, format.bit_depth});
  return formats;
}

}  // namespace

std::vector<CheckResult> check_network(Lane& lane, const Network& network, int scene) {
  const Graph& graph = network.graph();
  const int time = 2 * scene;
  std::vector<CheckResult> results;
  for (const FrameFormat& format :
       {FrameFormat{37, 9, Layout::yuv420, 8}, FrameFormat{19, 6, Layout::yuv444, 10}}) {
    const bool half =
        (graph.half_storage && format.bit_depth == 8) ||
        network.family().storage(graph, moved_input, 1, 1, precision_of(format)).kind ==
            Storage::half_image;
    Session session(lane, network, format);
    bool motion_checked = false;
    for (int exit = 1; exit <= graph.exit_count(); ++exit) {
      const bool moves = graph.uses_history(exit);
      int difference = play(session, moves ? std::vector{1, exit} : std::vector{exit}, time);
      for (const FrameFormat& thin : past_one_work_group(network, format)) {
        Session other(lane, network, thin);
        difference = std::max(difference, play(other, {exit}, time));
      }
      if (moves && !std::exchange(motion_checked, true)) {
        // With blocks away from every edge, and parents to choose between.
        Session larger(lane, network, {61, 35, Layout::grey, format.bit_depth});
        difference = std::max(difference, play(larger, {exit, exit}, time));
      }
      results.push_back({exit, format, difference, half ? half_tolerance : 1});
    }
  }
  return results;
}

}  // namespace ebbscale::kernels
