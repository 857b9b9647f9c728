// Finds the fastest tile and work-group for each shape of chain that also gives the right picture.
// Drivers miscompile single kernels, and one that skips its work would otherwise win the race.
#pragma once

#include <filesystem>
#include <optional>

#include "kernels/reference/self_check.h"

namespace ebbscale::kernels {

struct VariantTime {
  int chain = 0;  // of the family's chains, the first of its shape
  Variant variant;
  Tile tile;
  WorkGroup work_group{};
  double nanoseconds_per_pixel = 0;
  bool wrong = false;  // it would have won, but failed the check
};

Variants fastest(const Graph& graph, const std::vector<Chain>& chains,
                 const std::vector<VariantTime>& timed);

// One variant for each shape, built and checked against the reference.
struct Choice {
  Variants variants;
  std::vector<CheckResult> checks;
  std::optional<Network> network;  // only if it passed
  std::string fault;               // otherwise
};

// Every use of the driver is a trial with a name, under a CrashNote: a crash costs that trial.
class Tuner {
 public:
  // The programs, the lane and the graph must outlive it.
  Tuner(ProgramCache& programs, Lane& lane, std::shared_ptr<const Family> family,
        const Graph& graph, std::filesystem::path state_dir);

  // The variants saved in the state folder, if they still pass; otherwise tunes, and saves a choice
  // that passes.
  Choice saved_or_tuned();
  // The fastest variants that pass. If none do, the result has the first fault.
  Choice tune();
  const std::vector<VariantTime>& timed() const { return timed_; }

 private:
  struct Trial {
    std::string name;
    Variants variants;
  };

  // Returns the fault; empty if there was none.
  std::string attempt(const std::string& trial, const auto& work) const;
  void leave_out(const std::string& what, const std::string& fault);
  // For each shape, the tiles that build.
  std::map<std::string, std::vector<int>> build_tiles();
  void time(const Trial& trial);
  Choice check(const Trial& trial);
  Choice swap_in_faster(Choice passed);

  ProgramCache& programs_;
  Lane& lane_;
  std::shared_ptr<const Family> family_;
  const Graph& graph_;
  std::filesystem::path state_dir_;
  std::vector<Chain> chains_;
  std::map<std::string, int> shapes_;  // the first chain of each
  std::string subject_;                // the device, the family and the shapes

  std::vector<Trial> timed_trials_;
  std::vector<VariantTime> timed_;
  std::string first_fault_;
  int checks_made_ = 0;
};

}  // namespace ebbscale::kernels
