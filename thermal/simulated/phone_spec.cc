#include "thermal/simulated/phone_spec.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "thermal/simulated/thermal_ladder.h"
#include "thermal/toml_file.h"

namespace ebbscale::thermal {
namespace {

using Numbers = std::vector<double>;

enum class Sign { any, not_negative, positive };

// A phone file's values, each checked as it is read.
class PhoneFile : public TomlFile {
 public:
  explicit PhoneFile(const std::filesystem::path& file)
      : TomlFile(file, {"thermal.r_k_per_w",
                        "thermal.c_j_per_k",
                        "thermal.idle_w",
                        "thermal.skin_weights",
                        "thermal.start_c",
                        "thermal.ambient_c",
                        "thermal.other_apps_w",
                        "sensors.die_noise_c",
                        "sensors.die_step_c",
                        "sensors.skin_noise_c",
                        "os.light_skin_c",
                        "os.throttle_skin_c",
                        "os.release_skin_c",
                        "os.severe_skin_c",
                        "os.reports_thresholds",
                        "os.throttled_gpu_mhz",
                        "os.throttled_cpu_slowdown",
                        "gpu.mhz",
                        "gpu.busy_w",
                        "gpu.gmac_per_s",
                        "gpu.clock_exponent",
                        "gpu.jitter",
                        "gpu.switch_ms",
                        "cpu.ms_per_frame",
                        "cpu.serial",
                        "cpu.copy_ms_per_megapixel",
                        "cpu.busy_w",
                        "cpu.throttled_busy_w"}) {}

  double number(std::string_view key, Sign sign = Sign::not_negative) const {
    return checked(key, get<double>(key), sign);
  }

  std::optional<double> optional_number(std::string_view key) const {
    return find<double>(key) ? std::optional(number(key)) : std::nullopt;
  }

  Seconds milliseconds(std::string_view key) const { return Seconds(number(key) / 1000); }

  Numbers numbers(std::string_view key, Sign sign) const {
    auto values = get<Numbers>(key);
    for (const double value : values) checked(key, value, sign);
    return values;
  }

  PerNode per_node(std::string_view key, Sign sign) const {
    const Numbers values = numbers(key, sign);
    if (values.size() != 3) reject(key, "must have three values: die, board and case");
    return {values[0], values[1], values[2]};
  }

  Schedule schedule(std::string_view key, Sign sign) const {
    Schedule schedule;
    auto& steps = schedule.steps;
    for (const Numbers& pair : get<std::vector<Numbers>>(key)) {
      if (pair.size() != 2) reject(key, "must be a list of [from second, value] pairs");
      if (!steps.empty() && pair[0] <= steps.back().from.count()) {
        reject(key, "must be in order of time");
      }
      steps.push_back({Seconds(pair[0]), checked(key, pair[1], sign)});
    }
    if (steps.empty() || steps.front().from != Seconds(0)) reject(key, "must start at second 0");
    return schedule;
  }

  std::vector<ClockStep> clock_steps() const {
    const Numbers mhz = numbers("gpu.mhz", Sign::positive);
    const Numbers busy_w = numbers("gpu.busy_w", Sign::not_negative);
    if (mhz.empty()) reject("gpu.mhz", "must have at least one clock");
    if (busy_w.size() != mhz.size())
      reject("gpu.busy_w", "must have one value for each of gpu.mhz");
    std::vector<ClockStep> steps;
    steps.reserve(mhz.size());
    for (std::size_t i = 0; i < mhz.size(); ++i) steps.push_back({mhz[i], busy_w[i]});
    std::ranges::sort(steps, std::less(), &ClockStep::mhz);
    return steps;
  }

 private:
  double checked(std::string_view key, double value, Sign sign) const {
    if (sign == Sign::positive && value <= 0) reject(key, "must be above 0");
    if (sign == Sign::not_negative && value < 0) reject(key, "must not be negative");
    return value;
  }
};

void check_consistent(const PhoneFile& file, const PhoneSpec& phone) {
  const PerNode& weights = phone.thermal.skin_weights;
  if (std::abs(weights[0] + weights[1] + weights[2] - 1) > 0.02) {
    file.reject("thermal.skin_weights", "must add up to 1");
  }
  if (shortest_time_constant(phone.thermal.r_k_per_w, phone.thermal.c_j_per_k) < Seconds(0.001)) {
    file.reject("thermal.c_j_per_k",
                "is too small: with r_k_per_w, a node would settle within 1 ms");
  }
  if (phone.os.release_skin_c >= phone.os.throttle_skin_c) {
    file.reject("os.release_skin_c", "must be below os.throttle_skin_c");
  }
  if (phone.os.light_skin_c > phone.os.throttle_skin_c) {
    file.reject("os.light_skin_c", "must not be above os.throttle_skin_c");
  }
  if (phone.os.throttled_gpu_mhz < phone.gpu.steps.front().mhz) {
    file.reject("os.throttled_gpu_mhz", "must not be below the lowest of gpu.mhz");
  }
  if (phone.gpu.jitter > 0.5) file.reject("gpu.jitter", "must be at most 0.5; 0.03 means 3%");
}

}  // namespace

double Schedule::at(Seconds time) const {
  return std::prev(std::ranges::upper_bound(steps, time, std::less(), &Step::from))->value;
}

Seconds Schedule::next_change(Seconds time) const {
  const auto next = std::ranges::upper_bound(steps, time, std::less(), &Step::from);
  return next == steps.end() ? Seconds::max() : next->from;
}

PhoneSpec load_phone_spec(const std::filesystem::path& file) {
  const PhoneFile toml(file);
  PhoneSpec phone{
      .name = file.stem(),
      .thermal = {.r_k_per_w = toml.per_node("thermal.r_k_per_w", Sign::positive),
                  .c_j_per_k = toml.per_node("thermal.c_j_per_k", Sign::positive),
                  .idle_w = toml.per_node("thermal.idle_w", Sign::not_negative),
                  .skin_weights = toml.per_node("thermal.skin_weights", Sign::not_negative),
                  .start_c = toml.per_node("thermal.start_c", Sign::any),
                  .ambient_c = toml.schedule("thermal.ambient_c", Sign::any),
                  .other_apps_w = toml.schedule("thermal.other_apps_w", Sign::not_negative)},
      .sensors = {.die_noise_c = toml.number("sensors.die_noise_c"),
                  .die_step_c = toml.number("sensors.die_step_c"),
                  .skin_noise_c = toml.number("sensors.skin_noise_c")},
      .os = {.light_skin_c = toml.optional_number("os.light_skin_c"),
             .throttle_skin_c = toml.number("os.throttle_skin_c"),
             .release_skin_c = toml.number("os.release_skin_c"),
             .severe_skin_c = toml.number("os.severe_skin_c"),
             .reports_thresholds = toml.get<bool>("os.reports_thresholds"),
             .throttled_gpu_mhz = toml.number("os.throttled_gpu_mhz"),
             .throttled_cpu_slowdown = toml.number("os.throttled_cpu_slowdown", Sign::positive)},
      .gpu = {.steps = toml.clock_steps(),
              .gmac_per_s = toml.number("gpu.gmac_per_s", Sign::positive),
              .clock_exponent = toml.number("gpu.clock_exponent"),
              .jitter = toml.number("gpu.jitter"),
              .switch_time = toml.milliseconds("gpu.switch_ms")},
      .cpu = {.per_frame = toml.milliseconds("cpu.ms_per_frame"),
              .serial = toml.get<bool>("cpu.serial"),
              .copies_per_pixel =
                  Seconds(toml.optional_number("cpu.copy_ms_per_megapixel").value_or(0) * 1e-9),
              .busy_w = toml.number("cpu.busy_w"),
              .throttled_busy_w = toml.number("cpu.throttled_busy_w")}};
  check_consistent(toml, phone);
  return phone;
}

}  // namespace ebbscale::thermal
