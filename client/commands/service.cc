#include "client/commands/service.h"

#include <fmt/format.h>

#include "client/commands/json.h"
#include "client/rpc/find_daemon.h"
#include "client/system/interrupt.h"
#include "client/terminal/messages.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {

void report_health(const SharedOptions& shared, const Control& control, InstallMethod method) {
  const Connection connection = find_daemon({.serial = control.phone().serial()});
  const v1::Status status = connection.status();
  const bool by_init = control.survey().known_to_init == method;
  say(fmt::format("{} is healthy: version {}, on {}, under {}", connection.description(),
                  status.version(), status.device(), by_init ? "init" : "a restart loop"));
  if (!shared.json) return;
  print_json({{"serial", control.phone().serial()},
              {"route", name_of(method)},
              {"supervisor", by_init ? "init" : "loop"},
              {"version", status.version()},
              {"device", status.device()}});
}

void run_start(const SharedOptions& shared) {
  catch_interrupts();
  Control control(choose_phone(shared.daemon));
  const InstallMethod method = control.installed_method();
  control.start(method);
  report_health(shared, control, method);
}

void run_stop(const SharedOptions& shared) {
  catch_interrupts();
  Control control(choose_phone(shared.daemon));
  const InstallMethod method = control.installed_method();
  control.stop(method);
  say(fmt::format("stopped the daemon on {}{}", control.phone().name(),
                  method == InstallMethod::temporary
                      ? ""
                      : ", until the next boot; the clocks are as they were"));
  if (shared.json) print_json({{"serial", control.phone().serial()}, {"route", name_of(method)}});
}

void run_undeploy(const SharedOptions& shared) {
  catch_interrupts();
  Control control(choose_phone(shared.daemon));
  if (control.survey().installed.empty()) control.look_as_root();
  const Survey survey = control.survey();
  std::vector<InstallMethod> methods = survey.installed;
  // An update of Android takes an install in /system with it, and leaves the state behind.
  if (survey.has_root_state && (methods.empty() || methods.front() == InstallMethod::temporary)) {
    methods.insert(methods.begin(), InstallMethod::module);
  }
  control.remove_staged_files();

  Json removed = Json::array();
  for (const InstallMethod method : methods) {
    control.remove(method);
    removed.push_back(name_of(method));
    if (method == InstallMethod::init) say("verity is left off; `adb enable-verity` turns it on");
  }
  say(methods.empty() ? "there is nothing of ebbscale on " + control.phone().name()
                      : "removed ebbscale from " + control.phone().name());
  if (shared.json) print_json({{"serial", control.phone().serial()}, {"removed", removed}});
}

void run_logs(const SharedOptions& shared, const LogsOptions& options) {
  if (shared.json && options.follow) {
    throw std::invalid_argument("--json is one object, and --follow has no end; drop one of them");
  }
  const Phone phone = choose_phone(shared.daemon);
  Json lines = Json::array();
  Invocation logcat{.words = {"shell", "logcat -v threadtime -s ebbscaled"}};
  if (options.follow) {
    catch_interrupts();
    logcat.patience = std::chrono::years(10);
  } else {
    logcat.words.back() += " -d";
  }
  logcat.take_line = [&](std::string_view line) {
    if (line.starts_with("--------- ")) return;  // logcat's name for each of its buffers
    if (shared.json) return lines.push_back(line);
    std::puts(printable(line).c_str());
    if (std::fflush(stdout) != 0 && errno == EPIPE) throw Interrupted();
  };
  try {
    phone.run(logcat, "cannot read the log of");
  } catch (const Interrupted&) {
    return;  // which is how --follow ends
  }
  if (shared.json) print_json({{"serial", phone.serial()}, {"lines", lines}});
}

}  // namespace ebbscale::client
