#include "client/commands/upscale.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/commands/json.h"
#include "client/pipeline/pipeline.h"
#include "client/pipeline/planes.h"
#include "client/rpc/models.h"
#include "client/terminal/interrupt.h"
#include "client/terminal/messages.h"
#include "client/terminal/progress.h"
#include "proto/ebbscale.pb.h"
#include "proto/limits.h"

extern "C" {
#include <libavutil/parseutils.h>
}

namespace ebbscale::client {
namespace {

struct Tally {
  std::int64_t frames = 0;
  std::vector<std::int64_t> frames_by_exit;
  std::int64_t late = 0;
  std::int64_t skipped = 0;
  double gpu_ms = 0;
  double elapsed_s = 0;
};

std::int64_t parse_time_us(std::string_view flag, const std::string& text, std::int64_t least_us) {
  constexpr std::int64_t most_us = INT64_MAX / 4;  // so that sums of times cannot overflow
  std::int64_t time_us = 0;
  if (av_parse_time(&time_us, text.c_str(), 1) < 0 || time_us < least_us || time_us > most_us) {
    throw std::invalid_argument(
        fmt::format("{} cannot be '{}'; give a time such as 90, 2.5 or 1:30", flag, text));
  }
  return time_us;
}

SourceOptions part_to_read(const UpscaleOptions& options) {
  SourceOptions part;
  if (!options.start.empty()) part.start_us = parse_time_us("--start", options.start, 0);
  if (!options.duration.empty())
    part.duration_us = parse_time_us("--duration", options.duration, 1);
  return part;
}

Tally upscale_frames(Source& source, FrameStream& stream, Sink& sink, int exits, bool live) {
  Tally tally{.frames_by_exit = std::vector<std::int64_t>(exits)};
  const std::optional<double> length_s = source.length_s();
  ProgressBar bar;
  run_pipeline(source, stream, sink, live, [&](const v1::UpscaleReply& reply, double done_s) {
    ++tally.frames;
    tally.skipped += reply.skipped();
    if (reply.skipped()) return;
    tally.late += reply.late();
    ++tally.frames_by_exit.at(reply.exit() - 1);
    tally.gpu_ms += reply.gpu_ms();
    bar.show({.frames = tally.frames,
              .fraction = length_s ? std::optional(done_s / *length_s) : std::nullopt,
              .exit = static_cast<int>(reply.exit()),
              .exits = exits});
  });
  if (interrupted()) throw std::runtime_error("interrupted");
  sink.finish();
  tally.elapsed_s = bar.elapsed_s();
  return tally;
}

std::string summary(const Tally& tally, const OutputFile& file, const AVCodecContext& encoder) {
  std::string exits;
  for (std::size_t i = 0; i < tally.frames_by_exit.size(); ++i) {
    if (tally.frames_by_exit[i] == 0) continue;
    exits +=
        fmt::format("{} {} at exit {}", exits.empty() ? ";" : ",", tally.frames_by_exit[i], i + 1);
  }
  if (tally.late > 0) exits += fmt::format("; {} late", tally.late);
  if (tally.skipped > 0) exits += fmt::format("; {} skipped", tally.skipped);
  return fmt::format("wrote {}: {} of {}×{} in {:.1f} s, {:.1f} frames/s{}", file.name(),
                     count_text(tally.frames, "frame"), encoder.width, encoder.height,
                     tally.elapsed_s, tally.frames / tally.elapsed_s, exits);
}

}  // namespace

void run_upscale(const SharedOptions& shared, const UpscaleOptions& options) {
  if (shared.json && options.output == "-") {
    throw std::invalid_argument("--json and the video cannot both go to stdout; name a file");
  }
  if (const auto ms = options.deadline_ms; ms && !proto::deadline_allowed(*ms)) {
    throw std::invalid_argument("--deadline-ms must be from 0.01 to 3600000");
  }
  catch_interrupts();

  // Notes wait until nothing more can be refused, so that a refusal is the only line.
  std::vector<std::string> notes;
  bool started = false;
  SourceOptions part = part_to_read(options);
  part.note = [&](const std::string& note) {
    notes.push_back(note);
    if (started) say(note);
  };
  OutputFile file(options.output, options.input, options.overwrite);
  Source source(options.input, part);
  Sink sink(source, options.output, file, {options.codec, options.crf});
  notes.insert(notes.end(), sink.notes().begin(), sink.notes().end());

  const Connection connection(shared.daemon, model_file(options.model));
  const v1::Status status = connection.status();
  const bool clean = source.video().lossless_picture && source.single_frame();
  const v1::ModelInfo model = choose_model(status, options.model, clean ? "clean" : "");
  const std::string model_label = options.model.empty() ? model.name() : options.model;
  if (options.exit > model.exits_size()) {
    throw std::invalid_argument(fmt::format("there is no exit {}: model {} has {}", options.exit,
                                            model_label, count_text(model.exits_size(), "exit")));
  }
  v1::StreamSettings settings = stream_settings(source.video());
  settings.set_model(model.name());
  settings.set_exit(options.exit);
  settings.set_deadline_ms(options.deadline_ms.value_or(0));
  if (options.live) {
    settings.set_live_fps(
        std::clamp(av_q2d(source.video().frame_rate), proto::least_live_fps, proto::most_live_fps));
  }
  sink.begin();

  say(fmt::format("using {}, model {}, on {}", connection.description(), model_label,
                  status.device()));
  for (const std::string& note : notes) say(note);
  started = true;
  Tally tally;
  try {
    FrameStream stream(connection, settings);
    tally = upscale_frames(source, stream, sink, model.exits_size(), options.live);
  } catch (const OutputClosed&) {
    return;
  } catch (const std::exception& error) {
    const std::string kept = sink.salvage();
    if (kept.empty()) throw;
    throw std::runtime_error(fmt::format("{}; kept the first {} in '{}'", error.what(),
                                         count_text(sink.video().frames_written(), "frame"), kept));
  }

  const AVCodecContext& encoder = sink.video().codec();
  say(summary(tally, file, encoder));
  if (shared.json) {
    print_json({{"output", options.output},
                {"width", encoder.width},
                {"height", encoder.height},
                {"encoder", encoder.codec->name},
                {"model", model_label},
                {"frames", tally.frames},
                {"frames_by_exit", tally.frames_by_exit},
                {"late_frames", tally.late + tally.skipped},
                {"skipped_frames", tally.skipped},
                {"elapsed_s", tally.elapsed_s},
                {"frames_per_s", tally.frames / tally.elapsed_s},
                {"mean_gpu_ms", tally.gpu_ms / (tally.frames - tally.skipped)},
                {"notes", notes},
                {"damage", value_or_null(!source.damage().empty(), source.damage())}});
  }
  if (!source.damage().empty()) {
    throw std::runtime_error(
        fmt::format("{}; {} has what could be read", source.damage(), file.name()));
  }
}

}  // namespace ebbscale::client
