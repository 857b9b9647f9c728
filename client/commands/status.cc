#include <fmt/core.h>

#include "client/commands/commands.h"
#include "client/commands/json.h"
#include "client/rpc/connection.h"
#include "client/terminal/messages.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {
namespace {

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
  const auto& counts = status.frames_by_exit();
  return {
      {"version", status.version()},
      {"device", status.device()},
      {"kernels", status.kernels()},
      {"kernels_note", value_or_null(!status.kernels_note().empty(), status.kernels_note())},
      {"models", models},
      {"policy", status.policy()},
      {"exit", status.exit()},
      {"exit_reason", status.exit_reason()},
      {"streams", status.streams()},
      {"frames", status.frames()},
      {"late_frames", status.late_frames()},
      {"frames_by_exit", std::vector<std::uint64_t>(counts.begin(), counts.end())},
      {"gpu_temp_c", value_or_null(status.has_gpu_temp_c(), status.gpu_temp_c())},
      {"skin_temp_c", value_or_null(status.has_skin_temp_c(), status.skin_temp_c())},
      {"slope_c_per_s", value_or_null(status.has_slope_c_per_s(), status.slope_c_per_s())},
      {"headroom", value_or_null(status.has_headroom(), status.headroom())},
      {"throttled", value_or_null(status.has_throttled(), status.throttled())},
      {"gpu_mhz", value_or_null(status.has_gpu_mhz(), status.gpu_mhz())},
      {"simulated", status.simulated()},
  };
}

void row(std::string_view label, const std::string& text) {
  fmt::print("{:<10}{}\n", label, printable(text));
}

void print(const v1::Status& status) {
  row("version", status.version());
  row("device", status.device() + (status.simulated() ? ", in a simulated phone" : ""));
  row("kernels",
      status.kernels() + (status.kernels_note().empty() ? "" : ": " + status.kernels_note()));
  for (const v1::ModelInfo& model : status.models()) {
    row("model", model.name() + ", " + count_text(model.exits_size(), "exit"));
  }
  row("policy", status.policy());
  row("exit", fmt::format("{}: {}", status.exit(), status.exit_reason()));
  row("streams", std::to_string(status.streams()));
  std::string by_exit;
  for (const std::uint64_t count : status.frames_by_exit()) by_exit += fmt::format(" {}", count);
  row("frames",
      fmt::format("{}, {} late; by exit:{}", status.frames(), status.late_frames(), by_exit));
  if (status.has_gpu_temp_c()) row("GPU", fmt::format("{:.1f} °C", status.gpu_temp_c()));
  if (status.has_slope_c_per_s()) row("slope", fmt::format("{:+.2f} °C/s", status.slope_c_per_s()));
  if (status.has_skin_temp_c()) row("skin", fmt::format("{:.1f} °C", status.skin_temp_c()));
  if (status.has_headroom()) row("headroom", fmt::format("{:.2f}", status.headroom()));
  if (status.has_gpu_mhz()) row("clock", fmt::format("{:.0f} MHz", status.gpu_mhz()));
  if (status.has_throttled()) row("throttled", status.throttled() ? "yes" : "no");
}

}  // namespace

void run_status(const SharedOptions& shared) {
  const Connection connection(shared.address);
  const v1::Status status = connection.status();
  say("using " + connection.description());
  if (shared.json) {
    print_json(to_json(status));
  } else {
    print(status);
  }
}

}  // namespace ebbscale::client
