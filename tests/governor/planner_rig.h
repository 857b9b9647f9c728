#pragma once

#include <algorithm>
#include <array>
#include <map>

#include "governor/planner/planner.h"

namespace ebbscale::governor {

using thermal::Reading;

inline constexpr std::array clocks_mhz{200.0, 400.0, 600.0, 800.0, 1000.0};

inline Seconds ms(double count) { return Seconds(count / 1000); }

// Streams of 10 frames a second, whose exits take 5, 10, 20 and 40 ms at the top clock.
struct Rig {
  explicit Rig(const PlannerSettings& settings = {}) : planner(settings) {}

  // Returns the last frame's plan for each stream.
  std::vector<Plan> run(int seconds, const Reading& reading, int streams = 1) {
    std::vector<Plan> plans(streams);
    for (const int end = tenths + 10 * seconds; tenths < end; ++tenths) {
      if (tenths % 10 == 0) planner.observe(now(), reading);
      for (job.stream = 0; job.stream < plans.size(); ++job.stream) {
        if (now() >= rest_until[job.stream]) plans[job.stream] = frame(job, reading);
      }
    }
    return plans;
  }

  Plan frame(const Job& of, const Reading& reading, Seconds waited = {}) {
    Plan plan = planner.begin_frame(of, {reading}, now(), waited);
    if (plan.skip) return plan;
    const double mhz = std::min(plan.gpu_mhz.value_or(1000), driver_mhz);
    const Seconds time = ms(of.exits[plan.exit - 1].macs_per_pixel) * slowdown * 1000 / mhz;
    busy += time;
    rest_until[of.stream] = now() + plan.period;
    planner.end_frame(
        of, {.exit = plan.exit, .kernel_time = time, .gpu_mhz = plan.gpu_mhz, .shown_mhz = mhz},
        now());
    return plan;
  }

  Seconds now() const { return Seconds(tenths / 10.0); }
  double limit_c() const { return planner.outlook().value().limit_c; }

  Planner planner;
  Job job{.exits = {{5}, {10}, {20}, {40}}, .pixels = 1, .fps = 10};
  double slowdown = 1;
  double driver_mhz = 1000;  // it goes no faster, whatever the cap
  int tenths = 0;
  Seconds busy{};
  std::map<std::uint64_t, Seconds> rest_until;
};

}  // namespace ebbscale::governor
