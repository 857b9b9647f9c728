#include "client/runs/cooling.h"

#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <numeric>

#include "client/system/interrupt.h"
#include "client/terminal/messages.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {
namespace {

// A phone cools by a degree in minutes, so one noisy reading would end the wait much too soon.
constexpr std::size_t samples_averaged = 15;
// It has stopped cooling when it has not lost this much in this long.
constexpr double least_fall_c = 0.2;
constexpr double patience_s = 600;

}  // namespace

bool wait_to_cool(const Connection& connection, double target_c) {
  std::deque<double> recent_c;
  double lowest_c = INFINITY;
  double fell_at_s = 0;
  double mean_c = 0;
  connection.watch([&](const v1::Sample& sample) {
    if (sample.has_gpu_temp_c()) recent_c.push_back(sample.gpu_temp_c());
    if (recent_c.empty()) return false;
    if (recent_c.size() > samples_averaged) recent_c.pop_front();
    mean_c = std::reduce(recent_c.begin(), recent_c.end()) / recent_c.size();
    if (mean_c <= target_c) return false;
    if (std::isinf(lowest_c)) {
      say(fmt::format("waiting for the GPU to cool from {:.1f} to {:g} °C", mean_c, target_c));
    }
    if (mean_c < lowest_c - least_fall_c) {
      lowest_c = mean_c;
      fell_at_s = sample.time_s();
    }
    say_meanwhile(fmt::format("{:.1f} °C", mean_c).c_str());
    return sample.time_s() - fell_at_s < patience_s;
  });
  check_interrupt();
  if (recent_c.empty() || mean_c <= target_c) return !recent_c.empty();
  throw std::runtime_error(fmt::format(
      "the GPU has stopped cooling at {:.1f} °C; move the phone somewhere cooler, or use "
      "--cool-to-c {:g}",
      mean_c, std::ceil(mean_c + 1)));
}

}  // namespace ebbscale::client
