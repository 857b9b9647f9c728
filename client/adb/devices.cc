#include "client/adb/devices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "client/system/interrupt.h"
#include "client/system/termux.h"

namespace ebbscale::client {
namespace {

std::string adb_program() {
  const char* named = std::getenv("ADB");
  return named && *named ? named : "adb";
}

// Lines of SERIAL, a tab and STATE, among others.
std::vector<Device> parse_devices(const std::vector<std::string>& lines) {
  std::vector<Device> devices;
  for (const std::string& line : lines) {
    const auto tab = line.find('\t');
    if (tab != std::string::npos) devices.push_back({line.substr(0, tab), line.substr(tab + 1)});
  }
  return devices;
}

// adb's USB interface has class ff, subclass 42 and protocol 01.
bool phone_on_usb() {
  std::error_code no_usb;
  for (const auto& entry : std::filesystem::directory_iterator("/sys/bus/usb/devices", no_usb)) {
    std::string alias;
    std::ifstream(entry.path() / "modalias") >> alias;
    if (alias.find("icFFisc42ip01") != std::string::npos) return true;
  }
  return false;
}

std::string why_not_ready(const Device& device) {
  const auto is = [&](std::string_view state) { return device.state.starts_with(state); };
  if (is("unauthorized") || is("authorizing")) {
    return "has not authorised this computer; unlock it, and accept \"Allow USB debugging?\"";
  }
  if (is("no permissions")) {
    return "may not be opened by your user; install android-sdk-platform-tools-common for its udev "
           "rules, join the group plugdev, and plug it in again";
  }
  if (is("offline") || is("connecting")) {
    return "is offline; plug it in again, or run `adb reconnect offline`";
  }
  return fmt::format("is in {} mode; boot it into Android", device.state);
}

}  // namespace

Outcome run_adb(Invocation invocation) {
  invocation.words.insert(invocation.words.begin(), adb_program());
  try {
    return run_program(invocation);
  } catch (const std::system_error& error) {
    if (in_termux()) {
      throw std::runtime_error(fmt::format(
          "{}; this is for a computer with a phone attached. On the phone itself, the Magisk or "
          "KernelSU app looks after the module, and `ebbscale doctor` checks it",
          error.what()));
    }
    throw std::runtime_error(fmt::format(
        "{}; install adb (Debian's package `adb`, or Android's platform tools), or set ADB to its "
        "path",
        error.what()));
  }
}

std::vector<Device> list_devices() {
  const Outcome listing = run_adb({.words = {"devices"}});
  if (listing.ok()) return parse_devices(listing.output);
  throw std::runtime_error(
      fmt::format("`adb devices` {}; run `adb kill-server`, and try again",
                  listing.timed_out ? "does not answer" : "failed: " + listing.complaint));
}

std::vector<std::string> glance_at_devices() {
  Invocation listing{.words = {"devices"}, .patience = std::chrono::seconds(10)};
  if (!phone_on_usb()) {
    // adb asks a server that is named by address, but never starts one.
    listing.settings = {"ANDROID_ADB_SERVER_ADDRESS=127.0.0.1"};
    listing.patience = std::chrono::seconds(3);
  }
  std::vector<std::string> serials;
  try {
    for (const Device& device : parse_devices(run_adb(listing).output)) {
      if (device.ready()) serials.push_back(device.serial);
    }
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error&) {
    return {};  // there is no adb
  }
  return serials;
}

std::string choose_device(const std::string& serial) {
  const std::vector<Device> devices = list_devices();
  if (devices.empty()) {
    throw std::runtime_error(fmt::format(
        "no phone is attached{}; plug it in, and turn on USB debugging in its developer "
        "options",
        serial.empty() ? "" : ", so " + serial + " is not"));
  }
  std::vector<std::string_view> serials;
  serials.reserve(devices.size());
  for (const Device& device : devices) serials.emplace_back(device.serial);
  if (serial.empty() && devices.size() > 1) {
    throw std::runtime_error(fmt::format("several phones are attached; choose one with -s: {}",
                                         fmt::join(serials, ", ")));
  }
  const auto chosen =
      serial.empty() ? devices.begin() : std::ranges::find(devices, serial, &Device::serial);
  if (chosen == devices.end()) {
    throw std::runtime_error(
        fmt::format("phone {} is not attached; -s or ANDROID_SERIAL can be: {}", serial,
                    fmt::join(serials, ", ")));
  }
  if (chosen->ready()) return chosen->serial;
  throw std::runtime_error(fmt::format("phone {} {}", chosen->serial, why_not_ready(*chosen)));
}

}  // namespace ebbscale::client
