// Why a frame got its exit, or none.
#pragma once

#include <string>

namespace ebbscale::governor {

// Numbered as v1::ReasonCode is, which says what each means.
enum class Cause {
  unspecified,
  deepest,
  pinned,
  policy,
  deadline,
  sharing,
  heat,
  reserve,
  cooling,
  sensor_lost,
  settling,
  late_start,
  left_early,
  too_slow,
  slowed,
  too_hot,
  overdue,
};

struct Reason {
  Cause code{};
  std::string text;
};

// With the usual sentence for that cause.
Reason because(Cause cause);

}  // namespace ebbscale::governor
