// What a run comes to. The terminal, JSON and the report all show these.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/runs/run.h"

namespace ebbscale::client {

struct Figure {
  const char* key;  // as `ebbscaled simulate --json` has it, if it does
  const char* label;
  int decimals;
  std::optional<double> value;  // empty if the run cannot tell; infinite for never
  double shown_scale = 1;

  std::string text() const;
};

// The same figures in the same order, whatever the run.
std::vector<Figure> figures_of(const Run& run);
// Of each figure, over the runs that have it.
std::vector<Figure> median_figures(const std::vector<Run>& runs);

// At any time in the run; empty if the device never said.
std::optional<bool> was_charging(const Run& run);
// "960×540, 30 frames/s, model video"; empty if the run does not say.
std::string workload_text(const v1::Workload& workload);
// What a reader should know before comparing the runs, a sentence each.
std::vector<std::string> caveats(const std::vector<Run>& runs);

}  // namespace ebbscale::client
