// How a run's frames are scored, so that a simulated run and a saved one come to the same figures.
#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

namespace ebbscale::proto {

// A frame that was late or never shown scores this much below exit 1.
inline constexpr double missed_penalty_db = 3;

// What became of the frames that fell due. With none, there are no figures.
struct Delivery {
  std::vector<std::int64_t> on_time_by_exit;
  std::int64_t missed = 0;  // late or dropped

  std::int64_t on_time() const {
    return std::reduce(on_time_by_exit.begin(), on_time_by_exit.end());
  }
  std::int64_t due() const { return on_time() + missed; }

  std::optional<double> late_fraction() const { return per_frame(static_cast<double>(missed)); }

  // Empty unless every exit has a PSNR.
  std::optional<double> mean_psnr_db(const std::vector<std::optional<double>>& exits_db) const {
    if (exits_db.empty() || exits_db.size() < on_time_by_exit.size()) return std::nullopt;
    double sum = 0;
    for (std::size_t i = 0; const std::optional<double>& db : exits_db) {
      if (!db) return std::nullopt;
      if (i < on_time_by_exit.size()) sum += *db * static_cast<double>(on_time_by_exit[i]);
      if (i++ == 0) sum += (*db - missed_penalty_db) * static_cast<double>(missed);
    }
    return per_frame(sum);
  }

 private:
  std::optional<double> per_frame(double sum) const {
    return due() > 0 ? std::optional(sum / static_cast<double>(due())) : std::nullopt;
  }
};

}  // namespace ebbscale::proto
