// Runs over time, as SVG. Horizontal positions are percentages, so that a plot fills any width and
// its text keeps its size.
#pragma once

#include <string>
#include <vector>

#include "client/runs/run.h"

namespace ebbscale::client {

// A plot's labels lie outside its box: this many pixels to the left, above and below.
inline constexpr int plot_left = 44;
inline constexpr int plot_above = 28;
inline constexpr int plot_below = 26;

struct Plot {
  std::string title;
  int height = 0;
  std::string content;  // for an <svg> of that height
  bool lanes = false;   // it shows when each run was throttled, and has no quantity
};

// One for each quantity that any run has, on one axis of time.
std::vector<Plot> plots_of(const std::vector<Run>& runs);

// The classes of all that belongs to a run, which give it its colour.
std::string run_classes(std::size_t run);
// The rules for plots and those classes, light and dark.
extern const char* const plot_style;

}  // namespace ebbscale::client
