// A simulated phone's constants: a file in configs/phones. No policy may see them.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "thermal/reading.h"

namespace ebbscale::thermal {

// A value for each of the die, the board and the case.
using PerNode = std::array<double, 3>;

// A value that changes in steps. The first is from second 0.
struct Schedule {
  struct Step {
    Seconds from;
    double value;
  };
  std::vector<Step> steps;

  double at(Seconds time) const;
  // When the first step after `time` begins; Seconds::max() if there is none.
  Seconds next_change(Seconds time) const;
};

struct ClockStep {
  double mhz;
  double busy_w;
};

struct PhoneSpec {
  std::string name;
  struct {
    PerNode r_k_per_w;  // from each node to the next; from the case to the air
    PerNode c_j_per_k;
    PerNode idle_w;
    PerNode skin_weights;
    PerNode start_c;
    Schedule ambient_c;
    Schedule other_apps_w;
  } thermal;
  struct {
    double die_noise_c;
    double die_step_c;
    double skin_noise_c;
  } sensors;
  struct {
    std::optional<double> light_skin_c;  // a status that caps nothing
    double throttle_skin_c;
    double release_skin_c;
    double severe_skin_c;
    bool reports_thresholds;
    double throttled_gpu_mhz;
    double throttled_cpu_slowdown;
  } os;
  struct {
    std::vector<ClockStep> steps;  // slowest first
    double gmac_per_s;
    double clock_exponent;
    double jitter;
    Seconds switch_time;
  } gpu;
  struct {
    Seconds per_frame;
    bool serial;
    Seconds copies_per_pixel;  // the part of a frame's time that is always serial
    double busy_w;
    double throttled_busy_w;
  } cpu;
};

// Throws ConfigError for a phone that cannot exist.
PhoneSpec load_phone_spec(const std::filesystem::path& file);

}  // namespace ebbscale::thermal
