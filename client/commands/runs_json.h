#pragma once

#include <cmath>

#include "client/commands/json.h"
#include "client/runs/figures.h"

namespace ebbscale::client {

// {"output": report, "runs": [...], "notes": [...]}
inline void print_runs_json(const std::string& report, const std::vector<Run>& runs) {
  Json list = Json::array();
  for (const Run& run : runs) {
    const auto charging = was_charging(run);
    Json object{{"name", run.name},
                {"policy", run.history.policy()},
                {"profile", run.history.profile()},
                {"simulated", run.history.simulated()},
                {"charging", value_or_null(charging.has_value(), charging.value_or(false))}};
    for (const Figure& figure : figures_of(run)) {
      Json& value = object[figure.key];
      if (!figure.value || std::isinf(*figure.value)) continue;
      value = figure.decimals == 0 ? Json(std::llround(*figure.value)) : Json(*figure.value);
    }
    list.push_back(object);
  }
  print_json({{"output", report}, {"runs", list}, {"notes", caveats(runs)}});
}

}  // namespace ebbscale::client
