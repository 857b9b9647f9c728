#pragma once

#include <string>
#include <vector>

#include "client/runs/run.h"
#include "client/system/output_file.h"

namespace ebbscale::client {

// One file that needs no other, and holds no script: a page with a table and plots, or the plots
// alone if its name ends in .svg.
class Report {
 public:
  // Refuses a file that exists, unless it is an earlier report or `overwrite` is set.
  Report(const std::string& path, bool overwrite);

  // There must be a run.
  void write(const std::vector<Run>& runs);

 private:
  bool plots_alone_;
  OutputFile file_;
};

}  // namespace ebbscale::client
