#include "daemon/rpc/trace.h"

#include "daemon/rpc/telemetry.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::daemon {
namespace {

double ms(Milliseconds time) { return time.count(); }

void describe(const FrameLog::Entry& entry, v1::TracedFrame& frame) {
  const governor::FrameOutcome& outcome = entry.outcome;
  frame.set_stream(entry.stream);
  frame.set_start_s(entry.start.count());
  frame.set_queue_ms(ms(outcome.waited));
  frame.set_gpu_ms(ms(outcome.gpu_time));
  frame.set_paused_ms(ms(entry.paused));
  frame.set_exit(outcome.exit);
  set_reason(entry.reason, frame);
  frame.set_late(outcome.late);
  frame.set_skipped(entry.skipped);
  if (outcome.gpu_mhz) frame.set_gpu_mhz(*outcome.gpu_mhz);
  for (const auto& milestone : outcome.milestones) {
    daemon::describe(milestone, *frame.add_milestones());
  }
  for (const FlushBatch& batch : entry.batches) {
    v1::FlushBatch& message = *frame.add_batches();
    message.set_kernels(batch.kernels);
    message.set_enqueue_ms(ms(batch.enqueue));
    message.set_flushed_ms(ms(batch.flushed));
    message.set_gpu_start_ms(ms(batch.gpu_start));
    message.set_gpu_end_ms(ms(batch.gpu_end));
  }
}

}  // namespace

void describe(const Served& served, v1::Trace& trace) {
  for (const auto& entry : served.engine.log().all()) describe(entry, *trace.add_frames());
  describe(served.heat.label(), served.heat.history().all(), *trace.mutable_history());
  trace.set_history_start_s(served.heat.started().count());
  trace.set_time_scale(served.heat.time_scale());
}

}  // namespace ebbscale::daemon
