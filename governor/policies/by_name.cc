#include "governor/policies/by_name.h"

#include <stdexcept>

#include "governor/planner/planner.h"
#include "governor/policies/atm_policy.h"
#include "governor/policies/fixed_policy.h"

namespace ebbscale::governor {

std::unique_ptr<Policy> make_policy(const std::string& name, const PlannerSettings& settings) {
  if (name == "none") return std::make_unique<FixedPolicy>();
  if (name == "atm") return std::make_unique<AtmPolicy>();
  if (name == "planner") return std::make_unique<Planner>(settings);
  throw std::invalid_argument("there is no policy named " + name);
}

}  // namespace ebbscale::governor
