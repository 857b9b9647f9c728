#include "client/commands/upscaling.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/commands/readings_json.h"
#include "client/pipeline/planes.h"
#include "client/rpc/find_daemon.h"
#include "client/rpc/models.h"
#include "client/system/interrupt.h"
#include "client/terminal/messages.h"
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

v1::Transport wanted_transport(const StreamOptions& options, const Connection& connection) {
  if (options.transport == "bytes") return v1::TRANSPORT_BYTES;
  if (options.transport == "packed" || connection.through_adb()) return v1::TRANSPORT_PACKED_LUMA;
  return v1::TRANSPORT_SHARED_MEMORY;
}

std::string_view name_of(v1::Transport transport) {
  if (transport == v1::TRANSPORT_SHARED_MEMORY) return "shared";
  return transport == v1::TRANSPORT_PACKED_LUMA ? "packed" : "bytes";
}

std::string rate_text(double mb_per_s) {
  return fmt::format("{:.{}f} MB/s", mb_per_s, mb_per_s < 1 ? 2 : mb_per_s < 100 ? 1 : 0);
}

}  // namespace

Upscaling::Upscaling(const StreamOptions& options, Destination daemon)
    : options_(options), daemon_(std::move(daemon)), part_{.note = [this](const std::string& text) {
        note(text);
      }} {
  if (!options.start.empty()) part_.start_us = parse_time_us("--start", options.start, 0);
  if (!options.duration.empty()) {
    part_.duration_us = parse_time_us("--duration", options.duration, 1);
  }
}

// Notes wait until nothing more can be refused, so that a refusal is the only line.
void Upscaling::note(const std::string& text) {
  const std::lock_guard lock(notes_mutex_);
  if (std::ranges::count(notes_, text) > 0) return;
  notes_.push_back(text);
  if (announced_) say(text);
}

v1::StreamSettings Upscaling::begin(Source& source, Sink& sink) {
  if (!connection_) connection_.emplace(find_daemon(daemon_, model_file(options_.model)));
  const v1::Status status = connection_->status();
  const VideoInfo& video = source.video();
  const bool clean = video.lossless_picture && source.single_frame();
  const v1::ModelInfo model = choose_model(status, options_.model, clean ? "clean" : "");
  model_label_ = options_.model.empty() ? model.name() : options_.model;
  if (options_.exit > model.exits_size()) {
    throw std::invalid_argument(fmt::format("there is no exit {}: model {} has {}", options_.exit,
                                            model_label_, count_text(model.exits_size(), "exit")));
  }
  if (!model.kernels_note().empty()) note(model.kernels_note());
  frames_by_exit_.resize(std::max<std::size_t>(frames_by_exit_.size(), model.exits_size()));
  v1::StreamSettings settings = stream_settings(video);
  settings.set_model(model.name());
  settings.set_exit(options_.exit);
  settings.set_deadline_ms(options_.deadline_ms.value_or(0));
  settings.set_transport(transport_for(status, wanted_transport(options_, *connection_)));
  sink.begin();
  width_ = sink.video().codec().width;
  height_ = sink.video().codec().height;

  for (const std::string& text : sink.notes()) note(text);
  if (!std::exchange(announced_, true)) {
    say(fmt::format("using {}, model {}, on {}", connection_->description(), model_label_,
                    status.device()));
    for (const std::string& text : notes_) say(text);
  }
  return settings;
}

void Upscaling::stream(Source& source, v1::StreamSettings settings, Sink& sink,
                       const Viewer* viewer) {
  if (options_.live) {
    const double fps = av_q2d(source.video().frame_rate) * (viewer ? viewer->speed : 1);
    settings.set_live_fps(std::clamp(fps, proto::least_live_fps, proto::most_live_fps));
  }
  FrameStream frames(connection_->channel(), settings);
  transport_ = frames.transport();
  const std::optional<double> length_s = viewer ? std::nullopt : source.length_s();
  if (!bar_) bar_.emplace();
  const auto observe = [&](const v1::UpscaleReply& reply, const Trip& trip, double done_s) {
    count(reply, trip, settings);
    elapsed_s_ = bar_->elapsed_s();
    if (reply.skipped()) return;
    bar_->show({.frames = frames_,
                .fraction = length_s ? std::optional(done_s / *length_s) : std::nullopt,
                .exit = static_cast<int>(reply.exit()),
                .exits = static_cast<int>(frames_by_exit_.size())});
  };
  const auto keep_damage = [&] {
    if (damage_.empty()) damage_ = source.damage();
  };
  try {
    run_pipeline(source, frames, settings, sink, observe, viewer);
  } catch (...) {
    keep_damage();
    throw;
  }
  keep_damage();
}

void Upscaling::finish(Sink& sink) {
  check_interrupt();
  sink.finish();
  elapsed_s_ = bar_->elapsed_s();
}

void Upscaling::count(const v1::UpscaleReply& reply, const Trip& trip,
                      const v1::StreamSettings& settings) {
  ++frames_;
  link_.add(trip);
  ++frames_by_reason_[reason_code(reply)];
  if (reply.skipped()) {
    ++skipped_;
    return;
  }
  late_ += reply.late() || (options_.live && trip.received - trip.due > live_allowance(settings));
  ++frames_by_exit_.at(reply.exit() - 1);
  on_device_ += trip.on_device;
  if (!options_.live || slow_link_) return;
  slow_link_ = link_.shortfall(settings.live_fps());
  if (!slow_link_) return;
  note(fmt::format(
      "the link is too slow to keep up: this video needs {} and gets {}; {}, or a smaller video, "
      "or upscale to a file first",
      rate_text(slow_link_->needed_mb_per_s), rate_text(slow_link_->got_mb_per_s),
      connection_->through_adb() ? "use a faster link, such as USB 3"
                                 : "it is a local socket, so try with less else running"));
}

void Upscaling::say_summary(const std::string& headline) {
  bar_.reset();
  if (frames_ == 0) return;
  std::string exits;
  for (std::size_t i = 0; i < frames_by_exit_.size(); ++i) {
    if (frames_by_exit_[i] == 0) continue;
    exits += fmt::format("{} {} at exit {}", exits.empty() ? ";" : ",", frames_by_exit_[i], i + 1);
  }
  if (late_ > 0) exits += fmt::format("; {} late", late_);
  if (skipped_ > 0) exits += fmt::format("; {} skipped", skipped_);
  say(fmt::format("{}: {} of {}×{} in {:.1f} s, {:.1f} frames/s{}", headline,
                  count_text(frames_, "frame"), width_, height_, elapsed_s_, frames_ / elapsed_s_,
                  exits));
  say(fmt::format("a frame took {:.1f} ms on the device, and {:.1f} ms on the link at {}",
                  mean_ms(on_device_), mean_ms(link_.time()), rate_text(link_.mb_per_s())));
}

// JSON has no NaN, so a mean over no frames is written as null.
Json Upscaling::summary() const {
  const Shortfall rates = slow_link_.value_or(Shortfall{});
  return {{"width", width_},
          {"height", height_},
          {"model", model_label_},
          {"frames", frames_},
          {"frames_by_exit", frames_by_exit_},
          {"frames_by_reason", frames_by_reason_},
          {"late_frames", late_ + skipped_},
          {"skipped_frames", skipped_},
          {"elapsed_s", elapsed_s_},
          {"frames_per_s", frames_ / elapsed_s_},
          {"mean_gpu_ms", mean_ms(on_device_)},
          {"transport", name_of(transport_)},
          {"mean_link_ms", mean_ms(link_.time())},
          {"link_mb_per_s", link_.mb_per_s()},
          {"slow_link",
           value_or_null(slow_link_.has_value(), Json{{"needed_mb_per_s", rates.needed_mb_per_s},
                                                      {"got_mb_per_s", rates.got_mb_per_s}})},
          {"notes", notes_},
          {"damage", value_or_null(!damage_.empty(), damage_)}};
}

}  // namespace ebbscale::client
