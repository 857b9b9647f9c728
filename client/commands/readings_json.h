#pragma once

#include <algorithm>
#include <cctype>
#include <string>

#include "client/commands/json.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {

// Such as "too_hot", for v1::REASON_TOO_HOT.
std::string reason_code(const auto& message) {
  const v1::ReasonCode code = message.reason_code();
  std::string name(v1::ReasonCode_Name(v1::ReasonCode_IsValid(code) ? code : v1::ReasonCode{}));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name.substr(name.find('_') + 1);
}

// Adds the readings that v1::Status and v1::Sample both have.
template <class Message>
void add_readings(const Message& from, Json& object) {
  object["reason_code"] = reason_code(from);
  object["gpu_temp_c"] = value_or_null(from.has_gpu_temp_c(), from.gpu_temp_c());
  object["skin_temp_c"] = value_or_null(from.has_skin_temp_c(), from.skin_temp_c());
  object["slope_c_per_s"] = value_or_null(from.has_slope_c_per_s(), from.slope_c_per_s());
  object["critical_c"] = value_or_null(from.has_critical_c(), from.critical_c());
  object["headroom"] = value_or_null(from.has_headroom(), from.headroom());
  object["throttle_headroom"] =
      value_or_null(from.has_throttle_headroom(), from.throttle_headroom());
  object["os_status"] = value_or_null(from.has_os_status(), from.os_status());
  object["throttled"] = value_or_null(from.has_throttled(), from.throttled());
  object["charging"] = value_or_null(from.has_charging(), from.charging());
  object["gpu_mhz"] = value_or_null(from.has_gpu_mhz(), from.gpu_mhz());
  object["gpu_cap_mhz"] = value_or_null(from.has_gpu_cap_mhz(), from.gpu_cap_mhz());
  object["gpu_ms"] = value_or_null(from.has_gpu_ms(), from.gpu_ms());
  object["frame_ms"] = value_or_null(from.has_frame_ms(), from.frame_ms());
  object["limit_c"] = value_or_null(from.has_limit_c(), from.limit_c());
  object["forecast_c"] = value_or_null(from.has_forecast_c(), from.forecast_c());
  object["load"] = value_or_null(from.has_load(), from.load());
  object["load_budget"] = value_or_null(from.has_load_budget(), from.load_budget());
  object["skipped_frames"] = from.skipped_frames();
  object["simulated"] = from.simulated();
}

}  // namespace ebbscale::client
