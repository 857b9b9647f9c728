#include "client/commands/doctor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "client/adb/devices.h"
#include "client/commands/json.h"
#include "client/phone/control.h"
#include "client/rpc/find_daemon.h"
#include "client/rpc/own_phone.h"
#include "client/system/termux.h"
#include "client/terminal/messages.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {
namespace {

struct Finding {
  std::string detail;
  bool warning = false;  // it works, but not as well as it could
};

Finding warn(std::string detail) { return {std::move(detail), true}; }

// Each link needs those before it, so the first that throws is the last one tried.
class Checks {
 public:
  explicit Checks(bool json) : json_(json) {}

  void run(std::string_view link, const std::function<Finding()>& check) {
    if (!broken_.empty()) return;
    try {
      const Finding finding = check();
      add(link, finding.warning ? "warning" : "ok", finding.detail);
    } catch (const std::runtime_error& error) {
      add(link, "failed", error.what());
      broken_ = link;
    }
  }

  void finish() const {
    if (json_) print_json({{"ok", broken_.empty()}, {"checks", rows_}});
    if (!broken_.empty()) throw std::runtime_error("the check of '" + broken_ + "' failed");
  }

 private:
  void add(std::string_view link, std::string_view result, const std::string& detail) {
    rows_.push_back({{"link", link}, {"result", result}, {"detail", detail}});
    if (json_) return;
    fmt::print("{:<9}{:<14}{}\n", result, link, printable(detail));
    std::fflush(stdout);
  }

  bool json_;
  Json rows_ = Json::array();
  std::string broken_;
};

Finding check_adb() {
  const Outcome version = run_adb({.words = {"version"}});
  if (version.ok() && !version.output.empty()) return {version.output.front()};
  throw std::runtime_error(
      fmt::format("`adb version` failed: {}; install adb again", version.complaint));
}

Finding check_architecture(const Survey& survey) {
  if (survey.runs("arm64-v8a")) return {survey.architectures};
  return warn(survey.architectures + "; scripts/build-android builds for arm64-v8a only");
}

Finding check_root(const Survey& survey) {
  const InstallMethod method = survey.best_method();
  if (const std::string obstacle = survey.obstacle_to(method); !obstacle.empty())
    return warn(obstacle);
  if (method != InstallMethod::temporary) return {survey.root_text()};
  return warn(
      survey.root_text() +
      "; to control clocks needs Magisk, KernelSU with Shell granted, or a userdebug build");
}

Finding check_install(const Control& control) {
  const Survey& survey = control.survey();
  const InstallMethod method = control.installed_method();
  std::string text = fmt::format("by route {}", name_of(method));
  if (survey.known_to_init == method) return {text + ", as an init service"};
  return {text + (survey.init_can_run(method) ? "; init takes it up at the next boot"
                                              : ", under a restart loop")};
}

// Where a daemon cannot find OpenCL, say, this is the only place that tells.
std::string last_error(const Phone& phone) {
  const Outcome log = phone.attempt(
      {.words = {"shell", "logcat -d -v raw -s ebbscaled:E | grep -v '^[ -]' | tail -n 1"}});
  return log.ok() && !log.output.empty() ? ". Its last error: " + log.output.back() : "";
}

Finding check_opencl(const v1::Status& status) {
  std::string text = fmt::format("{}, with the {} kernels", status.device(), status.kernels());
  if (status.kernels_note().empty()) return {text};
  return warn(fmt::format("{}; {}; please report it with the output of `ebbscaled selftest`", text,
                          status.kernels_note()));
}

Finding check_sensors(const v1::Status& status) {
  std::vector<std::string> found;
  if (status.has_gpu_temp_c()) found.push_back(fmt::format("GPU {:.1f} °C", status.gpu_temp_c()));
  if (status.has_skin_temp_c())
    found.push_back(fmt::format("skin {:.1f} °C", status.skin_temp_c()));
  if (status.has_headroom()) found.push_back(fmt::format("headroom {:.2f}", status.headroom()));
  const bool sees_case = status.has_skin_temp_c() || status.has_headroom();
  if (!status.has_gpu_temp_c()) found.emplace_back("no GPU temperature");
  if (!sees_case) found.emplace_back("no skin temperature or headroom");
  found.insert(found.end(), status.sensor_faults().begin(), status.sensor_faults().end());
  std::string text = fmt::format("{} (profile {})", fmt::join(found, ", "), status.profile());
  if (status.has_gpu_temp_c() && sees_case && status.sensor_faults().empty()) return {text};
  return warn(text +
              "; name the sensors in a profile of your own, as thermal.profile in the config");
}

Finding check_clocks(const v1::Status& status, bool temporary) {
  const v1::ClockStatus& clocks = status.clocks();
  if (temporary) return warn("a trial sets no clocks; with root, undeploy and deploy again");
  if (!clocks.note().empty()) return warn("not set: " + clocks.note());
  std::string text = fmt::format("{}", fmt::join(clocks.devices(), ", "));
  if (clocks.refused() + clocks.overwritten() == 0) return {text};
  return warn(
      fmt::format("{}: {} refused and {} overwritten; turn off any game or performance mode", text,
                  count_text(clocks.refused(), "write"), clocks.overwritten()));
}

}  // namespace

void run_doctor(const SharedOptions& shared) {
  Checks checks(shared.json);
  Destination destination = shared.daemon;
  std::unique_ptr<Control> control;
  proto::Descriptor own_phone;
  if (destination.address.empty() && destination.serial.empty() && in_termux()) {
    checks.run("socket", [&] {
      own_phone = dial_own_phone();
      return Finding{
          fmt::format("{}, served by uid {}", proto::default_address, proto::peer_uid(own_phone))};
    });
    checks.run("access", [&] {
      check_let_in(own_phone);
      return Finding{fmt::format("Termux is let in, as uid {}", geteuid())};
    });
  } else if (destination.address.empty()) {
    checks.run("adb", check_adb);
    checks.run("phone", [&] {
      control = std::make_unique<Control>(choose_phone(destination));
      destination.serial = control->phone().serial();
      return Finding{destination.serial + ": " + control->survey().description()};
    });
    checks.run("architecture", [&] { return check_architecture(control->survey()); });
    checks.run("root", [&] { return check_root(control->survey()); });
    checks.run("install", [&] { return check_install(*control); });
  }
  v1::Status status;
  checks.run("daemon", [&] {
    try {
      status =
          (own_phone ? greet_own_phone(std::move(own_phone)) : find_daemon(destination)).status();
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(error.what() + (control ? last_error(control->phone()) : ""));
    }
    return Finding{"version " + status.version()};
  });
  checks.run("OpenCL", [&] { return check_opencl(status); });
  checks.run("sensors", [&] { return check_sensors(status); });
  checks.run("clocks", [&] {
    return check_clocks(status, control && control->installed_method() == InstallMethod::temporary);
  });
  checks.finish();
}

}  // namespace ebbscale::client
