#include "client/commands/deploy.h"

#include <fmt/format.h>

#include "client/commands/service.h"
#include "client/phone/control.h"
#include "client/system/interrupt.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

InstallMethod choose_method(const Control& control, const std::string& asked) {
  const Survey& survey = control.survey();
  const bool upgrade = !survey.installed.empty();
  const InstallMethod method =
      method_named(asked).value_or(upgrade ? survey.installed.front() : survey.best_method());
  if (const std::string obstacle = survey.obstacle_to(method); !obstacle.empty()) {
    throw std::runtime_error(
        fmt::format("cannot deploy to {}: {}", control.phone().name(), obstacle));
  }
  if (upgrade && survey.installed.front() != method) {
    throw std::runtime_error(
        fmt::format("{} has ebbscale by route {}; run `ebbscale undeploy` before changing to {}",
                    control.phone().name(), name_of(survey.installed.front()), name_of(method)));
  }
  return method;
}

void check_fit(const Bundle& bundle, const Control& control) {
  if (bundle.version != EBBSCALE_VERSION) {
    throw std::runtime_error(
        fmt::format("version mismatch: the bundle is {}, and this client is {}; make it again with "
                    "scripts/build-android",
                    bundle.version, EBBSCALE_VERSION));
  }
  if (!control.survey().runs(bundle.architecture)) {
    throw std::runtime_error(fmt::format(
        "wrong architecture: the bundle is for {}, and {} runs {}; give a --bundle built for it",
        bundle.architecture, control.phone().name(), control.survey().architectures));
  }
}

bool awaits_boot(const Survey& survey, InstallMethod method) {
  return survey.init_can_run(method) && survey.known_to_init != method;
}

std::string how_it_runs(const Survey& survey, InstallMethod method, bool reboot) {
  if (method == InstallMethod::temporary) {
    return "run it as the shell user, which controls no clocks, until the phone reboots";
  }
  if (!survey.init_can_run(method)) {
    return fmt::format(
        "run it now and at each boot under a restart loop, which stands in for init: "
        "this {} cannot add an init service",
        survey.manager);
  }
  if (!awaits_boot(survey, method)) return "restart its init service";
  return reboot ? "reboot the phone, so that init takes up the service"
                : "run it under a restart loop until the next boot, when init takes up the service";
}

void say_plan(const Control& control, InstallMethod method, const DeployOptions& options) {
  const Survey& survey = control.survey();
  const auto step = [](const std::string& text) { say("  - " + text); };
  say(fmt::format("{} is {}: {}. By route {}, deploy will:", control.phone().name(),
                  survey.description(), survey.root_text(), name_of(method)));
  if (method == InstallMethod::init) {
    if (survey.verity) step("disable verity, and reboot the phone");
    step(
        "make adb root and /system writable, and add /system/bin/ebbscaled, /system/share/ebbscale "
        "and /system/etc/init/ebbscaled.rc");
  } else if (method == InstallMethod::module) {
    step("put a module in /data/adb/modules/ebbscale");
  }
  step(method == InstallMethod::temporary ? "put everything in /data/local/tmp/ebbscale"
                                          : "keep its config and state in /data/adb/ebbscale");
  if (!survey.installed.empty()) {
    step(fmt::format(
        "replace the daemon that is there, and {} its config, its allowed apps and your own models",
        options.own.empty() ? "keep" : "replace"));
  }
  for (const std::string& name : options.apps.allow) step("let in the app " + name);
  for (const std::string& name : options.apps.deny) step("shut out the app " + name);
  step(how_it_runs(survey, method, options.reboot));
  if (method == InstallMethod::temporary && options.method.empty() &&
      survey.best_method() != method) {
    say("For control of the clocks, run `ebbscale undeploy` and deploy again.");
  }
}

}  // namespace

void run_deploy(const SharedOptions& shared, const DeployOptions& options) {
  options.apps.check();
  catch_interrupts();
  Control control(choose_phone(shared.daemon));
  const InstallMethod method = choose_method(control, options.method);
  if (method == InstallMethod::temporary && !options.apps.allow.empty()) {
    throw std::runtime_error(
        "a trial cannot serve apps, since Android keeps them from the shell user's sockets; deploy "
        "with root, or leave out --allow-app");
  }
  Bundle bundle = read_bundle(options.bundle);
  check_fit(bundle, control);
  bundle.files.merge(gather(options.own, method != InstallMethod::temporary));

  const bool verity_in_the_way = method == InstallMethod::init && control.survey().verity;
  if (verity_in_the_way && !options.reboot) {
    throw std::runtime_error(fmt::format(
        "verity keeps /system read-only on {}; --reboot lets deploy disable it and reboot "
        "the phone, and --route trial needs neither",
        control.phone().name()));
  }
  say_plan(control, method, options);
  if (verity_in_the_way) control.disable_verity();
  control.install(method, bundle.files, options.own.empty(), options.apps);
  if (options.reboot && awaits_boot(control.survey(), method)) {
    control.reboot();
    control.start(method);
  }
  report_health(shared, control, method);
}

}  // namespace ebbscale::client
