#include "client/commands/status.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/commands/readings_json.h"
#include "client/rpc/find_daemon.h"
#include "client/terminal/messages.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {
namespace {

template <class Repeated>
Json list_of(const Repeated& items) {
  return std::vector(items.begin(), items.end());
}

Json to_json(const v1::Status& status) {
  Json models = Json::array();
  for (const v1::ModelInfo& model : status.models()) {
    Json exits = Json::array();
    for (const v1::ExitInfo& exit : model.exits()) {
      exits.push_back({{"macs_per_pixel", exit.macs_per_pixel()},
                       {"psnr_db", value_or_null(exit.has_psnr_db(), exit.psnr_db())}});
    }
    models.push_back({{"name", model.name()}, {"exits", exits}});
  }
  const v1::LaunchStatus& launch = status.launch();
  const v1::ClockStatus& clocks = status.clocks();
  Json object{
      {"version", status.version()},
      {"device", status.device()},
      {"kernels", status.kernels()},
      {"kernels_note", value_or_null(!status.kernels_note().empty(), status.kernels_note())},
      {"models", models},
      {"launch_mode", launch.mode()},
      {"has_launch_table", launch.has_table()},
      {"issue_counts", list_of(launch.issue_counts())},
      {"launch_overhead_us", value_or_null(launch.has_overhead_us(), launch.overhead_us())},
      {"policy", status.policy()},
      {"exit", status.exit()},
      {"exit_reason", status.exit_reason()},
      {"streams", status.streams()},
      {"frames", status.frames()},
      {"late_frames", status.late_frames()},
      {"frames_by_exit", list_of(status.frames_by_exit())},
      {"manages_heat", status.manages_heat()},
      {"profile", status.profile()},
      {"gpu_sensors", list_of(status.gpu_sensors())},
      {"skin_sensors", list_of(status.skin_sensors())},
      {"sensor_faults", list_of(status.sensor_faults())},
      {"critical_source", value_or_null(status.has_critical_c(), status.critical_source())},
      {"boundaries_c", list_of(status.boundaries_c())},
      {"limit_source", value_or_null(status.has_limit_c(), status.limit_source())},
      {"clock_devices", list_of(clocks.devices())},
      {"clock_note", value_or_null(!clocks.note().empty(), clocks.note())},
      {"clocks_held", clocks.held()},
      {"clock_changes", clocks.changes()},
      {"clock_writes_refused", clocks.refused()},
      {"clocks_overwritten", clocks.overwritten()},
  };
  add_readings(status, object);
  return object;
}

void row(std::string_view label, const std::string& text) {
  fmt::print("{:<10}{}\n", label, printable(text));
}

template <class Names>
std::string temperature_text(double celsius, const Names& sensors) {
  const std::string text = fmt::format("{:.1f} °C", celsius);
  return sensors.empty() ? text : fmt::format("{}, from {}", text, fmt::join(sensors, ", "));
}

std::string control_text(const v1::ClockStatus& clocks) {
  if (clocks.devices().empty()) return "no clock is set: " + clocks.note();
  return fmt::format("{}, {}; {}, {} refused, {} overwritten{}", fmt::join(clocks.devices(), ", "),
                     clocks.held() ? "held" : "released", count_text(clocks.changes(), "change"),
                     clocks.refused(), clocks.overwritten(),
                     clocks.note().empty() ? "" : "; " + clocks.note());
}

void print_heat(const v1::Status& status) {
  row("profile", status.profile() + (status.simulated() ? " (simulated)" : ""));
  if (status.has_gpu_temp_c())
    row("GPU", temperature_text(status.gpu_temp_c(), status.gpu_sensors()));
  if (status.has_slope_c_per_s()) row("slope", fmt::format("{:+.2f} °C/s", status.slope_c_per_s()));
  if (status.has_critical_c()) {
    std::string text =
        fmt::format("{:.1f} °C, from the {}", status.critical_c(), status.critical_source());
    if (!status.boundaries_c().empty()) {
      text += fmt::format("; boundaries at {:.1f}", fmt::join(status.boundaries_c(), ", "));
    }
    row("critical", text);
  }
  if (status.has_skin_temp_c())
    row("skin", temperature_text(status.skin_temp_c(), status.skin_sensors()));
  if (status.has_headroom()) {
    std::string text = fmt::format("{:.2f}", status.headroom());
    if (status.has_throttle_headroom()) {
      text += fmt::format("; the OS throttles at {:.2f}", status.throttle_headroom());
    }
    row("headroom", text);
  }
  if (status.has_limit_c()) {
    row("limit", fmt::format("{:.1f} °C ({}); forecast {:.1f} °C", status.limit_c(),
                             status.limit_source(), status.forecast_c()));
    row("load",
        fmt::format("{:.2f}", status.load()) +
            (status.has_load_budget() ? fmt::format(", of {:.2f} allowed", status.load_budget())
                                      : ""));
  }
  if (status.has_gpu_mhz()) {
    std::string text = fmt::format("{:.0f} MHz", status.gpu_mhz());
    if (status.has_gpu_cap_mhz()) text += fmt::format(", of {:.0f} allowed", status.gpu_cap_mhz());
    row("clock", text);
  }
  row("control", control_text(status.clocks()));
  if (status.has_throttled()) row("throttled", status.throttled() ? "yes" : "no");
  for (const std::string& fault : status.sensor_faults()) row("fault", fault);
}

std::string launch_text(const v1::LaunchStatus& launch) {
  std::string text = launch.mode();
  if (!launch.has_table()) text += " (its table will be measured when no frames come)";
  if (!launch.has_overhead_us()) return text;
  return fmt::format("{}: {} kernels a flush, {:.0f} µs of overhead", text,
                     fmt::join(launch.issue_counts(), "+"), launch.overhead_us());
}

void print(const v1::Status& status) {
  row("version", status.version());
  row("device", status.device() + (status.simulated() ? ", in a simulated phone" : ""));
  row("kernels",
      status.kernels() + (status.kernels_note().empty() ? "" : ": " + status.kernels_note()));
  for (const v1::ModelInfo& model : status.models()) {
    row("model", model.name() + ", " + count_text(model.exits_size(), "exit"));
  }
  row("launch", launch_text(status.launch()));
  row("policy", status.policy());
  row("exit", fmt::format("{}: {}", status.exit(), status.exit_reason()));
  row("streams", std::to_string(status.streams()));
  std::string by_exit;
  for (const std::uint64_t count : status.frames_by_exit()) by_exit += fmt::format(" {}", count);
  row("frames",
      fmt::format("{}, {} late; by exit:{}", status.frames(), status.late_frames(), by_exit));
  if (status.has_gpu_ms()) {
    row("a frame", fmt::format("{:.1f} ms, {:.1f} on the GPU", status.frame_ms(), status.gpu_ms()));
  }
  print_heat(status);
}

}  // namespace

void run_status(const SharedOptions& shared) {
  const Connection connection = find_daemon(shared.daemon);
  const v1::Status status = connection.status();
  say("using " + connection.description());
  if (shared.json) {
    print_json(to_json(status));
  } else {
    print(status);
  }
}

}  // namespace ebbscale::client
