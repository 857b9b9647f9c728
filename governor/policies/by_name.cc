#include "governor/policies/by_name.h"

#include <stdexcept>

#include "governor/policies/atm_policy.h"
#include "governor/policies/fixed_policy.h"

namespace ebbscale::governor {

std::unique_ptr<Policy> make_policy(const std::string& name) {
  if (name == "none") return std::make_unique<FixedPolicy>();
  if (name == "atm") return std::make_unique<AtmPolicy>();
  throw std::invalid_argument("there is no policy named " + name);
}

}  // namespace ebbscale::governor
