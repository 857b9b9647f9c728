#pragma once

#include <memory>
#include <string>
#include <vector>

#include "governor/policies/policy.h"

namespace ebbscale::governor {

inline constexpr const char* default_policy = "atm";

// The policies that a daemon can serve with, from the least managed to the most.
std::vector<std::string> policy_names();
// Throws std::invalid_argument for a name that is not among them.
std::unique_ptr<Policy> make_policy(const std::string& name);

}  // namespace ebbscale::governor
