// Where the OS was seen to throttle, kept from one start of the daemon to the next.
#pragma once

#include <filesystem>
#include <string>

#include "governor/planner/settings.h"

namespace ebbscale::daemon {

// Fills in what has been learnt of this kind of device, and has new lessons saved.
void keep_learnt_limits(governor::PlannerSettings& settings, const std::filesystem::path& state_dir,
                        const std::string& device);

}  // namespace ebbscale::daemon
