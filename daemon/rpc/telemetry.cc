#include "daemon/rpc/telemetry.h"

#include "governor/policies/atm_policy.h"
#include "proto/ebbscale.pb.h"
#include "proto/limits.h"

namespace ebbscale::daemon {
namespace {

// The fields that v1::Status and v1::Sample both have.
template <class Message>
void set_readings(const governor::Conditions& conditions, const governor::Plan& next,
                  const std::optional<governor::Outlook>& outlook,
                  const governor::FrameTally& frames, Message& message) {
  const auto& [reading, slope_c_per_s, critical] = conditions;
  if (reading.gpu_c) message.set_gpu_temp_c(*reading.gpu_c);
  if (reading.skin_c) message.set_skin_temp_c(*reading.skin_c);
  if (reading.headroom) message.set_headroom(*reading.headroom);
  if (reading.throttle_headroom) message.set_throttle_headroom(*reading.throttle_headroom);
  if (reading.os_status) message.set_os_status(*reading.os_status);
  if (reading.throttled.has_value()) message.set_throttled(*reading.throttled);
  if (reading.gpu_mhz) message.set_gpu_mhz(*reading.gpu_mhz);
  if (reading.gpu_cap_mhz) message.set_gpu_cap_mhz(*reading.gpu_cap_mhz);
  if (reading.charging.has_value()) message.set_charging(*reading.charging);
  if (slope_c_per_s) message.set_slope_c_per_s(*slope_c_per_s);
  if (critical) message.set_critical_c(critical->celsius);
  if (outlook) {
    message.set_limit_c(outlook->limit_c);
    message.set_forecast_c(outlook->forecast_c);
    message.set_load(outlook->load);
    if (outlook->budget) message.set_load_budget(*outlook->budget);
  }
  message.set_exit(next.exit);
  set_reason(next.reason, message);
  if (frames.computed > 0) {
    message.set_gpu_ms(1000 * frames.gpu_time.count() / frames.computed);
    message.set_frame_ms(1000 * frames.total_time.count() / frames.computed);
  }
}

void set_trace(const governor::FrameTrace& frame, v1::FrameTrace& trace) {
  trace.set_start_s((frame.end - frame.outcome.total_time + frame.outcome.waited).count());
  trace.set_end_s(frame.end.count());
  trace.set_gpu_ms(1000 * frame.outcome.gpu_time.count());
  trace.set_exit(frame.outcome.exit);
  trace.set_late(frame.outcome.late);
  if (frame.outcome.gpu_mhz) trace.set_gpu_mhz(*frame.outcome.gpu_mhz);
  for (const auto& milestone : frame.outcome.milestones)
    describe(milestone, *trace.add_milestones());
}

void set_clocks(const ClockReport& report, v1::ClockStatus& clocks) {
  for (const auto& device : report.devices) clocks.add_devices(device);
  clocks.set_note(report.note);
  clocks.set_held(report.held);
  clocks.set_changes(report.counts.changes);
  clocks.set_refused(report.counts.refused);
  clocks.set_overwritten(report.counts.overwritten);
}

}  // namespace

static_assert(static_cast<int>(governor::Cause::overdue) == v1::ReasonCode_MAX);

void describe(const governor::Milestone& milestone, v1::Milestone& message) {
  message.set_elapsed_ms(1000 * milestone.elapsed.count());
  message.set_delay(milestone.delay);
  if (milestone.gpu_mhz) message.set_gpu_mhz(*milestone.gpu_mhz);
  message.set_exit(milestone.exit);
}

void describe(const std::string& model, const governor::Job& job, v1::ModelInfo& info) {
  info.set_name(model);
  for (const governor::ExitProfile& exit : job.exits) {
    v1::ExitInfo& entry = *info.add_exits();
    entry.set_macs_per_pixel(static_cast<std::uint32_t>(exit.macs_per_pixel));
    if (exit.psnr_db) entry.set_psnr_db(*exit.psnr_db);
  }
}

void describe(const std::string& model, const governor::Job& job, int width,
              v1::Workload& workload) {
  describe(model, job, *workload.mutable_model());
  workload.set_width(width);
  workload.set_height(job.pixels / width);
  workload.set_fps(job.fps);
}

void describe(const Heat& heat, int exits, v1::Status& status) {
  const auto [conditions, next, sensors, outlook, policy] = heat.snapshot();
  set_readings(conditions, next, outlook, heat.history().latest().frames, status);
  if (outlook) status.set_limit_source(std::string(outlook->source));
  set_clocks(heat.clocks(), *status.mutable_clocks());
  status.set_policy(policy);
  status.set_profile(heat.label().profile);
  status.set_simulated(heat.label().simulated);
  status.set_manages_heat(next.manages_heat);
  if (const auto& critical = conditions.critical) {
    status.set_critical_source(std::string(critical->source));
    for (const double boundary_c : governor::exit_boundaries_c(critical->celsius, exits)) {
      status.add_boundaries_c(boundary_c);
    }
  }
  for (const auto& name : sensors.gpu_sensors) status.add_gpu_sensors(name);
  for (const auto& name : sensors.skin_sensors) status.add_skin_sensors(name);
  for (const auto& fault : sensors.faults) status.add_sensor_faults(fault);
}

void describe(const RunLabel& label, const governor::Record& record, v1::Sample& sample) {
  const governor::FrameTally& frames = record.frames;
  set_readings(record.conditions, record.next, record.outlook, frames, sample);
  sample.set_time_s(record.time.count());
  sample.set_simulated(label.simulated);
  sample.set_frames(frames.computed);
  sample.set_late_frames(frames.late);
  sample.set_skipped_frames(frames.skipped);
  for (const int count : frames.on_time_by_exit) sample.add_on_time_by_exit(count);
  sample.set_loop_policy(record.stand_in_policy);
  if (frames.megacycles > 0)
    sample.set_mean_gpu_mhz(frames.megacycles / frames.clocked_time.count());
  for (const auto& frame : frames.traces) set_trace(frame, *sample.add_traces());
  if (frames.computed > 0) {
    sample.set_mean_exit(static_cast<double>(frames.exit_sum) / frames.computed);
  }
}

void describe(const RunLabel& label, const std::vector<governor::Record>& records,
              v1::History& history) {
  history.set_version(proto::history_version);
  history.set_policy(label.policy);
  history.set_profile(label.profile);
  history.set_simulated(label.simulated);
  for (const governor::Record& record : records) describe(label, record, *history.add_samples());
}

}  // namespace ebbscale::daemon
