#include "daemon/rpc/status.h"

#include <algorithm>

#include "daemon/heat/job.h"
#include "daemon/rpc/telemetry.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::daemon {
namespace {

void describe(const LaunchReport& report, v1::LaunchStatus& launch) {
  launch.set_mode(std::string(governor::launch_mode_names[static_cast<int>(report.mode)]));
  launch.set_has_table(report.has_table);
  for (const int count : report.issue_counts) launch.add_issue_counts(count);
  if (report.overhead_us) launch.set_overhead_us(*report.overhead_us);
}

}  // namespace

void describe(const Served& served, v1::Status& status) {
  const Model& first = served.models.front();
  status.set_version(EBBSCALE_VERSION);
  for (const auto transport :
       {v1::TRANSPORT_BYTES, v1::TRANSPORT_PACKED_LUMA, v1::TRANSPORT_SHARED_MEMORY}) {
    status.add_transports(transport);
  }
  status.set_device(served.device.name);
  status.set_kernels(first.network.family().name());
  status.set_kernels_note(served.engine.fault());
  EngineCounts counts = served.engine.counts();
  for (const Model& model : served.models) {
    v1::ModelInfo& info = *status.add_models();
    describe(model.name, job_of(model.graph()), info);
    info.set_kernels_note(model.kernels_note);
    if (status.kernels_note().empty()) status.set_kernels_note(model.kernels_note);
    counts.frames_by_exit.resize(
        std::max(counts.frames_by_exit.size(), model.graph().exits.size()));
  }

  describe(served.heat, first.graph().exit_count(), status);
  describe(served.launcher.report(), *status.mutable_launch());
  status.set_streams(counts.streams);
  status.set_late_frames(counts.late);
  status.set_skipped_frames(counts.skipped);
  for (const auto frames : counts.frames_by_exit) {
    status.add_frames_by_exit(frames);
    status.set_frames(status.frames() + frames);
  }
}

}  // namespace ebbscale::daemon
