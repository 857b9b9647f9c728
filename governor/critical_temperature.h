#pragma once

#include <optional>
#include <string_view>

#include "thermal/reading.h"

namespace ebbscale::governor {

// The GPU temperature that stands for a headroom of 1.
struct CriticalTemperature {
  double celsius;
  std::string_view source;  // "config", "headroom" or "profile"
};

struct CriticalSources {
  std::optional<double> config_c;
  std::optional<double> profile_c;
};

// The config's value; or else GPU temperature / headroom, within 60..105 °C; or else the profile's.
std::optional<CriticalTemperature> estimate_critical(const CriticalSources& sources,
                                                     const thermal::Reading& reading);

}  // namespace ebbscale::governor
