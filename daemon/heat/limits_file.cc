#include "daemon/heat/limits_file.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <sstream>

#include "kernels/system/stamped_file.h"

namespace ebbscale::daemon {

// The content is a line such as "skin_c 38.5" for each limit. Their age is the file's.
void keep_learnt_limits(governor::PlannerSettings& settings, const std::filesystem::path& state_dir,
                        const std::string& device) {
  const auto file = state_dir / ("limits-" + kernels::digest(device));
  const std::string stamp = "learnt limits 1\n" + device;
  std::istringstream lines(kernels::read_stamped(file, stamp).value_or(""));
  double celsius = 0;
  for (std::string part; lines >> part >> celsius;) {
    (part == "skin_c" ? settings.learnt.skin_c : settings.learnt.gpu_c) = celsius;
  }
  std::error_code missing;
  const auto written = last_write_time(file, missing);
  if (!missing) {
    const governor::Seconds age = std::filesystem::file_time_type::clock::now() - written;
    settings.learnt.until -= std::max(age, governor::Seconds(0));
  }
  settings.on_learning = [=](const governor::LearntLimits& limits) {
    std::string text;
    if (limits.skin_c) text += fmt::format("skin_c {:.2f}\n", *limits.skin_c);
    if (limits.gpu_c) text += fmt::format("gpu_c {:.2f}\n", *limits.gpu_c);
    kernels::write_stamped(file, stamp, text);
    spdlog::info("the limits learnt from the OS's throttling have changed; they are kept in {}",
                 file.string());
  };
}

}  // namespace ebbscale::daemon
