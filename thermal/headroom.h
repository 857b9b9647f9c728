// Android's scale of skin temperature, and its thermal statuses.
#pragma once

#include <optional>

namespace ebbscale::thermal {

// The headroom rises by 1 over this many degrees, and is 1 at the SEVERE threshold.
inline constexpr double headroom_span_c = 30;
// Assumed where no skin sensor shows where that lies.
inline constexpr double usual_severe_c = 45;

inline double severe_c_from(double skin_c, double headroom) {
  return skin_c + (1 - headroom) * headroom_span_c;
}
inline double skin_c_at(double headroom, double severe_c) {
  return severe_c - (1 - headroom) * headroom_span_c;
}

// Throttling is a cap on the clock, or MODERATE and above.
inline constexpr int status_none = 0, status_light = 1, status_moderate = 2, status_severe = 3;

// As headrooms.
struct Thresholds {
  std::optional<double> light;
  std::optional<double> higher;  // the lowest of the others

  // A Pixel 7 starts to throttle at its LIGHT, 39 °C. Qualcomm's, at 36.5 °C, caps nothing.
  std::optional<double> throttling(double severe_c) const {
    constexpr double lowest_light_c = 38;
    return light && skin_c_at(*light, severe_c) >= lowest_light_c ? light : higher;
  }
};

}  // namespace ebbscale::thermal
