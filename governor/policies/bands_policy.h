#pragma once

#include <algorithm>
#include <array>

#include "governor/policies/policy.h"

namespace ebbscale::governor {

// For comparison: four levels of quality, by Android's thermal headroom, as its game samples have
// them. The levels are spread from the deepest exit to exit 1.
class BandsPolicy final : public Policy {
 public:
  Plan plan(const Job& job, const Conditions& conditions) const override {
    constexpr std::array cuts{0.75, 0.85, 0.95};
    const double headroom = conditions.reading.headroom.value_or(0);
    const auto below = std::ranges::count_if(cuts, [&](double cut) { return headroom < cut; });
    return {.exit = 1 + static_cast<int>((job.deepest_exit() - 1) * below / std::ssize(cuts)),
            .reason = {Cause::policy, "by the band of the thermal headroom"},
            .manages_heat = true};
  }
};

}  // namespace ebbscale::governor
