#include "governor/critical_temperature.h"

#include <algorithm>

namespace ebbscale::governor {
namespace {

constexpr double lowest_c = 60;
constexpr double highest_c = 105;

}  // namespace

std::optional<CriticalTemperature> estimate_critical(const CriticalSources& sources,
                                                     const thermal::Reading& reading) {
  if (sources.config_c) return CriticalTemperature{*sources.config_c, "config"};
  if (reading.gpu_c && reading.headroom) {
    // Android gives a cold phone a headroom of exactly 0.
    const double ratio_c = *reading.headroom > 0 ? *reading.gpu_c / *reading.headroom : highest_c;
    return CriticalTemperature{std::clamp(ratio_c, lowest_c, highest_c), "headroom"};
  }
  if (sources.profile_c) return CriticalTemperature{*sources.profile_c, "profile"};
  return std::nullopt;
}

}  // namespace ebbscale::governor
