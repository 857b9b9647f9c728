#pragma once

#include <optional>

#include "governor/policies/policy.h"

namespace ebbscale::governor {

// Takes the deepest exit, whatever the heat. With no clock this is policy `none`.
class FixedPolicy final : public Policy {
 public:
  explicit FixedPolicy(std::optional<double> gpu_mhz = std::nullopt) : gpu_mhz_(gpu_mhz) {}

  Plan plan(const Job& job, const Conditions& /*conditions*/) const override {
    return {
        .exit = job.deepest_exit(),
        .reason = {Cause::policy, "not managing heat: the policy always takes the deepest exit"},
        .gpu_mhz = gpu_mhz_};
  }

 private:
  std::optional<double> gpu_mhz_;
};

}  // namespace ebbscale::governor
