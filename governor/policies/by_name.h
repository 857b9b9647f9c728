#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "governor/planner/settings.h"
#include "governor/policies/policy.h"

namespace ebbscale::governor {

inline constexpr const char* default_policy = "planner";

// The policies that a daemon can serve with, from the least managed to the most.
inline constexpr std::array<std::string_view, 3> policy_names{"none", "atm", "planner"};

// Throws std::invalid_argument for a name that is not among them.
std::unique_ptr<Policy> make_policy(const std::string& name, const PlannerSettings& settings = {});

}  // namespace ebbscale::governor
