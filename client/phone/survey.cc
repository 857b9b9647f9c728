#include "client/phone/survey.h"

#include <fmt/format.h>

#include <array>
#include <map>

namespace ebbscale::client {
namespace {

constexpr std::array methods{InstallMethod::init, InstallMethod::module, InstallMethod::temporary};

}  // namespace

std::string_view name_of(InstallMethod method) {
  constexpr std::array names{"init", "module", "trial"};
  return names.at(static_cast<std::size_t>(method));
}

std::optional<InstallMethod> method_named(std::string_view name) {
  for (const InstallMethod method : methods) {
    if (name_of(method) == name) return method;
  }
  return std::nullopt;
}

Survey Survey::parse(const std::vector<std::string>& lines) {
  std::map<std::string, std::string> facts;
  for (const std::string& line : lines) {
    const auto split = line.find('=');
    if (split != line.npos) facts[line.substr(0, split)] = line.substr(split + 1);
  }
  const std::string& build = facts["ro.build.type"];
  const std::string& verity_mode = facts["ro.boot.veritymode"];
  Survey survey{.model = facts["ro.product.model"],
                .android_version = facts["ro.build.version.release"],
                .architectures = facts["ro.product.cpu.abilist"],
                .debug_build = build == "userdebug" || build == "eng",
                .verity = !verity_mode.empty() && verity_mode != "disabled",
                .adb_is_root = facts["uid"] == "0",
                .has_su = facts.contains("su"),
                .manager = facts["manager"],
                .manager_has_initrc = facts.contains("initrc"),
                .has_root_state = facts.contains("root_state"),
                .known_to_init = method_named(facts["ebbscale.init_route"])};
  for (const InstallMethod method : methods) {
    if (facts.contains(fmt::format("installed.{}", name_of(method))))
      survey.installed.push_back(method);
  }
  return survey;
}

std::string Survey::description() const {
  return fmt::format("{}, Android {}", model, android_version);
}

std::string Survey::root_text() const {
  if (!manager.empty()) return "root by " + manager;
  if (debug_build) return "root by adb, as a debug build";
  if (adb_is_root || su_granted) return "root, but neither by Magisk nor by KernelSU";
  return su_refused() ? "su refuses adb's shell" : "no root";
}

InstallMethod Survey::best_method() const {
  if (!manager.empty()) return InstallMethod::module;
  if (debug_build) return InstallMethod::init;
  // Its owner would rather grant the request than get a temporary install.
  return su_refused() ? InstallMethod::module : InstallMethod::temporary;
}

std::string Survey::obstacle_to(InstallMethod method) const {
  if (method == InstallMethod::temporary ||
      (method == InstallMethod::init ? debug_build : !manager.empty()))
    return "";
  if (method == InstallMethod::init) {
    return fmt::format("route init needs a userdebug or eng build; use --route {}",
                       name_of(best_method()));
  }
  if (su_refused()) {
    return "no root, since su refused; grant Shell root in the Magisk or KernelSU app, or use "
           "--route trial";
  }
  return fmt::format(
      "no root by Magisk or KernelSU, which route module needs; grant Shell root in that app, or "
      "use --route {}",
      name_of(best_method()));
}

bool Survey::init_can_run(InstallMethod method) const {
  return method == InstallMethod::init || (method == InstallMethod::module && manager_has_initrc);
}

bool Survey::runs(const std::string& architecture) const {
  return ("," + architectures + ",").find("," + architecture + ",") != std::string::npos;
}

}  // namespace ebbscale::client
