#include "client/phone/control.h"

#include <fmt/format.h>

#include <thread>

#include "client/adb/devices.h"
#include "client/system/files.h"
#include "client/system/installation.h"
#include "client/system/scratch.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

using namespace std::chrono_literals;
using Lines = std::vector<std::string>;

constexpr const char* staging = "/data/local/tmp/ebbscale-staging";

// Runs a shell command until its output is `wanted`, on a phone that may be away meanwhile.
bool await(const Phone& phone, const std::string& command, std::chrono::seconds patience,
           const std::function<bool(const Lines&)>& wanted) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (std::chrono::steady_clock::now() < deadline) {
    const Outcome outcome = phone.attempt({.words = {"shell", command}});
    if (outcome.ok() && wanted(outcome.output)) return true;
    std::this_thread::sleep_for(200ms);
  }
  return false;
}

}  // namespace

Phone choose_phone(const Destination& destination) {
  if (!destination.address.empty()) {
    throw std::invalid_argument(
        "this command works on a phone, not on --address; choose it with -s");
  }
  return Phone(choose_device(destination.serial));
}

Control::Control(Phone phone)
    : phone_(std::move(phone)),
      script_(read_file(shipped_files() / "configs/android/control.sh", "ebbscale's own file")) {
  take_survey();
}

void Control::check_sees_all() const {
  if (!survey_.su_refused()) return;
  throw std::runtime_error(
      fmt::format("no root on {}, since su refused; grant Shell root in the Magisk or KernelSU app",
                  phone_.name()));
}

void Control::look_as_root() {
  if (survey_.debug_build && !survey_.su_granted) make_adb_root(true);
  check_sees_all();
}

InstallMethod Control::installed_method() const {
  if (!survey_.installed.empty()) return survey_.installed.front();
  check_sees_all();
  throw std::runtime_error(
      fmt::format("ebbscale is not installed on {}; run `ebbscale deploy`", phone_.name()));
}

void Control::install(InstallMethod method, const Files& files, bool keep_own_files,
                      const proto::AppChanges& apps) {
  const PrivateFolder folder;
  std::string arguments = stage(files, folder.path()) + (keep_own_files ? " keep" : " replace");
  for (const std::string& name : apps.allow) arguments += " --allow-app " + name;
  for (const std::string& name : apps.deny) arguments += " --deny-app " + name;
  prepare(method, true);
  remove_staged_files();
  try {
    say_meanwhile("copying");
    phone_.run({.words = {"push", folder.path(), staging}, .patience = 10min}, "cannot copy to");
    say_meanwhile("starting the daemon; its first start compiles kernels");
    act("install", method, arguments, "cannot deploy to");
  } catch (const std::runtime_error&) {
    remove_staged_files();
    throw;
  }
  remove_staged_files();
}

void Control::start(InstallMethod method) {
  prepare(method, false);
  say_meanwhile("starting the daemon");
  act("start", method, "", "cannot start the daemon on");
}

void Control::stop(InstallMethod method) {
  prepare(method, false);
  act("stop", method, "", "cannot stop cleanly on");
}

void Control::remove(InstallMethod method) {
  prepare(method, true);
  act("remove", method, "", "cannot undeploy from");
}

void Control::remove_staged_files() const {
  phone_.attempt({.words = {"shell", fmt::format("rm -rf {}", staging)}, .interruptible = false});
}

void Control::disable_verity() {
  make_adb_root(true);
  phone_.run({.words = {"disable-verity"}, .patience = 2min}, "cannot disable verity on");
  reboot();
}

void Control::reboot() {
  const std::string command = "cat /proc/sys/kernel/random/boot_id; getprop sys.boot_completed";
  const Lines before = phone_.run({.words = {"shell", command}}, "cannot reboot").output;
  say("rebooting " + phone_.name());
  phone_.attempt({.words = {"reboot"}});  // which may lose its own connection
  const auto booted = [&](const Lines& now) {
    return now.size() == 2 && now[1] == "1" && now != before;
  };
  if (!await(phone_, command, 5min, booted)) {
    throw std::runtime_error(fmt::format(
        "{} is not back 5 minutes after `adb reboot`; unlock it, and deploy again", phone_.name()));
  }
  take_survey();
}

void Control::take_survey() {
  survey_ = Survey::parse(phone_.run(script("survey", false), "cannot survey").output);
  if (survey_.adb_is_root || !survey_.has_su) return;
  say_meanwhile("asking for root; allow it on the phone's screen");
  Invocation as_root = script("survey", true);
  as_root.patience = 1min;
  Survey fuller = Survey::parse(phone_.attempt(as_root).output);
  say_meanwhile("");
  if (!fuller.adb_is_root) return phone_.check_link();
  fuller.adb_is_root = false;
  fuller.has_su = fuller.su_granted = true;
  survey_ = std::move(fuller);
}

void Control::make_adb_root(bool root) {
  if (survey_.adb_is_root == root) return;
  const std::string word = root ? "root" : "unroot";
  say(fmt::format("running `adb {}`, which restarts adb on the phone", word));
  // It may succeed and still lose its connection, or refuse and still exit with 0.
  const Outcome request = phone_.attempt({.words = {word}, .patience = 1min});
  const bool refused = request.complaint.find("cannot") != std::string::npos ||
                       request.complaint.find("disabled") != std::string::npos;
  const auto done = [&](const Lines& uid) { return (uid == Lines{"0"}) == root; };
  if (refused || !await(phone_, "id -u", 30s, done)) {
    phone_.check_link();
    throw std::runtime_error(
        fmt::format("`adb {}` failed on {}: {}; see \"Rooted debugging\" in its developer options",
                    word, phone_.name(), request.complaint));
  }
  take_survey();
}

void Control::prepare(InstallMethod method, bool changing) {
  // A temporary install's files are the shell user's, so root must not run them.
  if (method != InstallMethod::module) make_adb_root(method == InstallMethod::init);
  if (method != InstallMethod::init || !changing) return;
  // `adb remount` would disable verity unasked.
  if (survey_.verity) {
    throw std::runtime_error(
        fmt::format("verity keeps /system read-only on {}; run `adb disable-verity`, and reboot it",
                    phone_.name()));
  }
  phone_.run({.words = {"remount"}, .patience = 2min}, "cannot make /system writable on");
}

void Control::act(std::string_view verb, InstallMethod method, std::string_view more,
                  const std::string& failure) const {
  const bool by_su = method != InstallMethod::temporary && !survey_.adb_is_root;
  Invocation invocation = script(fmt::format("{} {} {}", verb, name_of(method), more), by_su);
  invocation.patience = 25min;  // the script has limits of its own, which add up to less
  const Lines output = phone_.run(std::move(invocation), failure).output;
  if (!output.empty() && output.back() == "done") return;
  throw std::runtime_error(fmt::format(
      "{} {}: adb's connection dropped part way; run this command again", failure, phone_.name()));
}

Invocation Control::script(const std::string& arguments, bool by_su) const {
  const std::string command = "sh -s " + arguments;
  return {.words = {"shell", by_su ? "su -c '" + command + "'" : command}, .input = script_};
}

}  // namespace ebbscale::client
