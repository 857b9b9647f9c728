#include "client/commands/upscaling.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/commands/readings_json.h"
#include "client/pipeline/planes.h"
#include "client/rpc/find_daemon.h"
#include "client/rpc/models.h"
#include "client/system/interrupt.h"
#include "client/terminal/messages.h"
#include "client/terminal/progress.h"
#include "proto/limits.h"

extern "C" {
#include <libavutil/parseutils.h>
}

namespace ebbscale::client {
namespace {

std::int64_t parse_time_us(std::string_view flag, const std::string& text, std::int64_t least_us) {
  constexpr std::int64_t most_us = INT64_MAX / 4;  // so that sums of times cannot overflow
  std::int64_t time_us = 0;
  if (av_parse_time(&time_us, text.c_str(), 1) < 0 || time_us < least_us || time_us > most_us) {
    throw std::invalid_argument(
        fmt::format("{} cannot be '{}'; give a time such as 90, 2.5 or 1:30", flag, text));
  }
  return time_us;
}

std::string rate_text(double mb_per_s) {
  return fmt::format("{:.{}f} MB/s", mb_per_s, mb_per_s < 1 ? 2 : mb_per_s < 100 ? 1 : 0);
}

}  // namespace

Upscaling::Upscaling(const StreamOptions& options, bool in_step)
    : options_(options), source_(options.input, source_options(in_step)) {}

SourceOptions Upscaling::source_options(bool in_step) {
  SourceOptions part{.in_step = in_step, .note = [this](const std::string& text) { note(text); }};
  if (!options_.start.empty()) part.start_us = parse_time_us("--start", options_.start, 0);
  if (!options_.duration.empty()) {
    part.duration_us = parse_time_us("--duration", options_.duration, 1);
  }
  return part;
}

// Notes wait until nothing more can be refused, so that a refusal is the only line.
void Upscaling::note(const std::string& text) {
  const std::lock_guard lock(notes_mutex_);
  notes_.push_back(text);
  if (begun_) say(text);
}

void Upscaling::begin(const Destination& daemon, Sink& sink) {
  const v1::Status status =
      connection_.emplace(find_daemon(daemon, model_file(options_.model))).status();
  const VideoInfo& video = source_.video();
  const bool clean = video.lossless_picture && source_.single_frame();
  const v1::ModelInfo model = choose_model(status, options_.model, clean ? "clean" : "");
  model_label_ = options_.model.empty() ? model.name() : options_.model;
  if (options_.exit > model.exits_size()) {
    throw std::invalid_argument(fmt::format("there is no exit {}: model {} has {}", options_.exit,
                                            model_label_, count_text(model.exits_size(), "exit")));
  }
  if (!model.kernels_note().empty()) note(model.kernels_note());
  frames_by_exit_.resize(model.exits_size());
  settings_ = stream_settings(video);
  settings_.set_model(model.name());
  settings_.set_exit(options_.exit);
  settings_.set_deadline_ms(options_.deadline_ms.value_or(0));
  if (options_.live) {
    settings_.set_live_fps(
        std::clamp(av_q2d(video.frame_rate), proto::least_live_fps, proto::most_live_fps));
  }
  sink.begin();

  say(fmt::format("using {}, model {}, on {}", connection_->description(), model_label_,
                  status.device()));
  notes_.insert(notes_.end(), sink.notes().begin(), sink.notes().end());
  for (const std::string& text : notes_) say(text);
  begun_ = true;
}

void Upscaling::stream_to(Sink& sink) {
  FrameStream stream(*connection_, settings_);
  const std::optional<double> length_s = source_.length_s();
  ProgressBar bar;
  run_pipeline(source_, stream, settings_, sink,
               [&](const v1::UpscaleReply& reply, const Trip& trip, double done_s) {
                 count(reply, trip);
                 elapsed_s_ = bar.elapsed_s();
                 if (reply.skipped()) return;
                 bar.show({.frames = frames_,
                           .fraction = length_s ? std::optional(done_s / *length_s) : std::nullopt,
                           .exit = static_cast<int>(reply.exit()),
                           .exits = static_cast<int>(frames_by_exit_.size())});
               });
  check_interrupt();
  sink.finish();
  elapsed_s_ = bar.elapsed_s();
}

void Upscaling::count(const v1::UpscaleReply& reply, const Trip& trip) {
  ++frames_;
  link_.add(trip);
  ++frames_by_reason_[reason_code(reply)];
  if (reply.skipped()) {
    ++skipped_;
    return;
  }
  late_ += reply.late() || (options_.live && trip.received - trip.due > live_allowance(settings_));
  ++frames_by_exit_.at(reply.exit() - 1);
  on_device_ += trip.on_device;
  if (!options_.live || slow_link_) return;
  slow_link_ = link_.shortfall(settings_.live_fps());
  if (!slow_link_) return;
  note(fmt::format(
      "the link is too slow to keep up: this video needs {} and gets {}; {}, or a smaller video, "
      "or upscale to a file first",
      rate_text(slow_link_->needed_mb_per_s), rate_text(slow_link_->got_mb_per_s),
      connection_->through_adb() ? "use a faster link, such as USB 3"
                                 : "it is a local socket, so try with less else running"));
}

void Upscaling::say_summary(const std::string& headline, const Sink& sink) const {
  if (frames_ == 0) return;
  std::string exits;
  for (std::size_t i = 0; i < frames_by_exit_.size(); ++i) {
    if (frames_by_exit_[i] == 0) continue;
    exits += fmt::format("{} {} at exit {}", exits.empty() ? ";" : ",", frames_by_exit_[i], i + 1);
  }
  if (late_ > 0) exits += fmt::format("; {} late", late_);
  if (skipped_ > 0) exits += fmt::format("; {} skipped", skipped_);
  const AVCodecContext& encoder = sink.video().codec();
  say(fmt::format("{}: {} of {}×{} in {:.1f} s, {:.1f} frames/s{}", headline,
                  count_text(frames_, "frame"), encoder.width, encoder.height, elapsed_s_,
                  frames_ / elapsed_s_, exits));
  say(fmt::format("a frame took {:.1f} ms on the device, and {:.1f} ms on the link at {}",
                  mean_ms(on_device_), mean_ms(link_.time()), rate_text(link_.mb_per_s())));
}

// JSON has no NaN, so a mean over no frames is written as null.
Json Upscaling::summary(const Sink& sink) const {
  const AVCodecContext& encoder = sink.video().codec();
  const Shortfall rates = slow_link_.value_or(Shortfall{});
  return {{"width", encoder.width},
          {"height", encoder.height},
          {"model", model_label_},
          {"frames", frames_},
          {"frames_by_exit", frames_by_exit_},
          {"frames_by_reason", frames_by_reason_},
          {"late_frames", late_ + skipped_},
          {"skipped_frames", skipped_},
          {"elapsed_s", elapsed_s_},
          {"frames_per_s", frames_ / elapsed_s_},
          {"mean_gpu_ms", mean_ms(on_device_)},
          {"mean_link_ms", mean_ms(link_.time())},
          {"link_mb_per_s", link_.mb_per_s()},
          {"slow_link",
           value_or_null(slow_link_.has_value(), Json{{"needed_mb_per_s", rates.needed_mb_per_s},
                                                      {"got_mb_per_s", rates.got_mb_per_s}})},
          {"notes", notes_},
          {"damage", value_or_null(!source_.damage().empty(), source_.damage())}};
}

}  // namespace ebbscale::client
