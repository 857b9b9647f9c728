// What a phone is, what root it offers, and what is installed on it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ebbscale::client {

enum class Route { init, module, trial };

std::string_view name_of(Route route);
std::optional<Route> route_named(std::string_view name);

struct Survey {
  // From the KEY=VALUE lines of control.sh.
  static Survey parse(const std::vector<std::string>& lines);

  // "Pixel 7, Android 14".
  std::string description() const;
  // "root by Magisk", "no root".
  std::string root_text() const;
  // The route that changes least and still controls clocks, or else the trial.
  Route best_route() const;
  // Why not, and what to do about it; empty if the route is open.
  std::string obstacle_to(Route route) const;
  // Whether init will run the daemon once it has read the route's .rc, which it does at boot.
  bool init_can_run(Route route) const;
  // A debug build's own su takes other arguments, so its failure is no refusal.
  bool su_refused() const { return has_su && !su_granted && !adb_is_root && !debug_build; }
  bool runs(const std::string& architecture) const;

  std::string model;
  std::string android_version;
  std::string architectures;  // with commas between
  bool debug_build = false;
  bool verity = false;
  bool adb_is_root = false;
  bool has_su = false;
  bool su_granted = false;  // asked only if adb is not root
  std::string manager;      // Magisk or KernelSU; only root sees it
  bool manager_has_initrc = false;
  bool has_root_state = false;
  std::vector<Route> installed;        // a trial comes last
  std::optional<Route> known_to_init;  // whose .rc init read at this boot
};

}  // namespace ebbscale::client
