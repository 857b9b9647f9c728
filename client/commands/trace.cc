#include "client/commands/trace.h"

#include <fmt/format.h>

#include <cmath>

#include "client/commands/readings_json.h"
#include "client/rpc/find_daemon.h"
#include "client/system/files.h"
#include "client/system/output_file.h"
#include "client/terminal/messages.h"
#include "proto/ebbscale.pb.h"

namespace ebbscale::client {
namespace {

constexpr std::string_view signature = R"({"otherData":{"producer":"ebbscale"},"traceEvents":[)";
// Readings are shown from this long before the first frame.
constexpr double lead_s = 2;

// A row of the viewer. Every id is different, since Perfetto takes them for the system's.
struct Track {
  int process, thread;
};
constexpr Track engine{1, 11};
constexpr Track gpu{1, 12};
constexpr Track phone{2, 21};

// Takes times in seconds on the frames' clock.
class Events {
 public:
  explicit Events(double zero_s) : zero_s_(zero_s) {}

  void name(Track track, const std::string& process, const char* thread) {
    add(track, "M", "process_name", zero_s_, {{"args", {{"name", process}}}});
    add(track, "M", "thread_name", zero_s_, {{"args", {{"name", thread}}}});
  }
  void slice(Track track, const std::string& name, double from_s, double to_s, Json args) {
    // Both ends are rounded, so that slices which touch do not overlap.
    add(track, "X", name, from_s, {{"dur", us(to_s) - us(from_s)}, {"args", std::move(args)}});
  }
  void instant(Track track, const char* name, double time_s, Json args) {
    add(track, "i", name, time_s, {{"s", "t"}, {"args", std::move(args)}});
  }
  void counter(Track track, const char* name, const char* unit, double time_s, double value) {
    add(track, "C", name, time_s, {{"args", {{unit, value}}}});
  }

  std::string file() const { return fmt::format("{}{}\n]}}\n", signature, lines_); }

 private:
  std::int64_t us(double time_s) const { return std::llround((time_s - zero_s_) * 1e6); }
  void add(Track track, const char* phase, const std::string& name, double time_s, Json event) {
    event.update({{"ph", phase},
                  {"name", name},
                  {"pid", track.process},
                  {"tid", track.thread},
                  {"ts", us(time_s)}});
    lines_ += (lines_.empty() ? "\n" : ",\n") +
              event.dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  double zero_s_;
  std::string lines_;
};

// For a real frame and a simulated one. `at` turns the frame's own milliseconds into a time.
void add_steering(Events& events, Track track, const auto& frame, const auto& at) {
  events.counter(track, "Exit", "taken", at(0), frame.exit());
  if (frame.has_gpu_mhz()) events.counter(track, "GPU clock set", "MHz", at(0), frame.gpu_mhz());
  for (const v1::Milestone& milestone : frame.milestones()) {
    const double time_s = at(milestone.elapsed_ms());
    Json args{{"delay", milestone.delay()}, {"exit", milestone.exit()}};
    if (milestone.has_gpu_mhz()) {
      args["gpu_mhz"] = milestone.gpu_mhz();
      events.counter(track, "GPU clock set", "MHz", time_s, milestone.gpu_mhz());
    }
    events.instant(track, "milestone", time_s, args);
  }
}

// Viewers colour slices by name.
std::string frame_name(const auto& frame) {
  return fmt::format("frame, exit {}{}", frame.exit(), frame.late() ? ", late" : "");
}

void add_frame(Events& events, const v1::TracedFrame& frame) {
  const auto at = [&](double ms) { return frame.start_s() + ms / 1000; };
  Json args{{"stream", frame.stream()},
            {"reason", frame.exit_reason()},
            {"reason_code", reason_code(frame)},
            {"queue_ms", frame.queue_ms()}};
  if (frame.skipped()) return events.instant(engine, "frame skipped", at(0), args);
  args.update({{"exit", frame.exit()}, {"late", frame.late()}});
  events.slice(engine, frame_name(frame), at(0), at(frame.gpu_ms() + frame.paused_ms()), args);
  for (const v1::FlushBatch& batch : frame.batches()) {
    const Json kernels{{"kernels", batch.kernels()}};
    events.slice(engine, "enqueue and flush", at(batch.enqueue_ms()), at(batch.flushed_ms()),
                 kernels);
    events.slice(gpu, "flush batch", at(batch.gpu_start_ms()), at(batch.gpu_end_ms()), kernels);
  }
  add_steering(events, gpu, frame, at);
}

void add_readings(Events& events, Track track, const v1::Sample& sample, double time_s) {
  const auto add = [&](bool present, const char* name, const char* unit, double value) {
    if (present) events.counter(track, name, unit, time_s, value);
  };
  add(sample.has_gpu_temp_c(), "GPU temperature", "°C", sample.gpu_temp_c());
  add(sample.has_skin_temp_c(), "Skin temperature", "°C", sample.skin_temp_c());
  add(sample.has_gpu_mhz(), "GPU clock", "MHz", sample.gpu_mhz());
  add(sample.has_gpu_cap_mhz(), "GPU clock cap", "MHz", sample.gpu_cap_mhz());
  add(sample.has_headroom(), "Thermal", "headroom", sample.headroom());
  add(sample.has_throttled(), "OS", "throttling", sample.throttled());
}

std::string trace_file(const v1::Trace& trace) {
  const v1::History& history = trace.history();
  const auto real_s = [&](double time_s) {
    return trace.history_start_s() + time_s / trace.time_scale();
  };
  auto sample = history.samples().begin();
  double zero_s = real_s(sample->time_s());
  if (!trace.frames().empty()) {
    const double first_s = trace.frames(0).start_s();
    while (sample + 1 != history.samples().end() && real_s(sample[1].time_s()) < first_s - lead_s)
      ++sample;
    zero_s = std::min(first_s, real_s(sample->time_s()));
  }

  Events events(zero_s);
  events.name(engine, "ebbscaled", "engine");
  events.name(gpu, "ebbscaled", "GPU");
  for (const v1::TracedFrame& frame : trace.frames()) add_frame(events, frame);
  if (history.simulated()) {
    events.name(phone,
                fmt::format("simulated phone {}, at {:g} times its speed", history.profile(),
                            trace.time_scale()),
                "GPU");
  }
  for (; sample != history.samples().end(); ++sample) {
    add_readings(events, history.simulated() ? phone : engine, *sample, real_s(sample->time_s()));
    for (const v1::FrameTrace& frame : sample->traces()) {
      const auto at = [&](double ms) { return real_s(frame.start_s() + ms / 1000); };
      if (!history.simulated() || at(0) < zero_s) continue;
      events.slice(phone, frame_name(frame), at(0), real_s(frame.end_s()),
                   {{"gpu_ms", frame.gpu_ms()}});
      add_steering(events, phone, frame, at);
    }
  }
  return events.file();
}

}  // namespace

void run_trace(const SharedOptions& shared, const TraceOptions& options) {
  if (shared.json && options.output == "-") {
    throw std::invalid_argument("--json and the trace cannot both go to stdout; name a file");
  }
  OutputFile file(options.output, "", options.overwrite || made_before(options.output, signature));
  const Connection connection = find_daemon(shared.daemon);
  say("using " + connection.description());
  const v1::Trace trace = connection.trace();
  file.write_whole(trace_file(trace));
  say(fmt::format("wrote {}: {}; {}", file.name(), count_text(trace.frames_size(), "frame"),
                  trace.frames().empty() ? "send this daemon a video first"
                                         : "open it at https://ui.perfetto.dev"));
  if (shared.json) print_json({{"output", options.output}, {"frames", trace.frames_size()}});
}

}  // namespace ebbscale::client
