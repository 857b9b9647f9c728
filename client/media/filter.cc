#include "client/media/filter.h"

#include <fmt/format.h>

#include <array>
#include <utility>

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

namespace ebbscale::client {
namespace {

constexpr std::string_view failure = "cannot convert a frame";

}  // namespace

void Filter::FreeGraph::operator()(AVFilterGraph* graph) const { avfilter_graph_free(&graph); }

void Filter::push(Frame frame, const std::string& chain) {
  if (chain.empty()) {
    flush();
    deliver_(std::move(frame));
    return;
  }
  const std::string description =
      fmt::format("{},{},{}buffersink", source_for(*frame), chain, frame->nb_samples ? "a" : "");
  if (!graph_ || description != description_) {
    flush();
    description_ = description;
    build();
  }
  // Newer filters act on these tags, and refuse a frame with one that they cannot convert.
  frame->color_range = AVCOL_RANGE_UNSPECIFIED;
  frame->colorspace = AVCOL_SPC_UNSPECIFIED;
  primaries_ = std::exchange(frame->color_primaries, AVCOL_PRI_UNSPECIFIED);
  transfer_ = std::exchange(frame->color_trc, AVCOL_TRC_UNSPECIFIED);
  check(av_buffersrc_add_frame(source_, frame.get()), failure);
  drain();
}

void Filter::flush() {
  if (!graph_) return;
  check(av_buffersrc_add_frame(source_, nullptr), failure);
  drain();
  graph_.reset();
}

std::string Filter::source_for(const AVFrame& frame) const {
  if (!frame.nb_samples) {
    return fmt::format("buffer=time_base={}/{}:video_size={}x{}:pix_fmt={}", time_base_.num,
                       time_base_.den, frame.width, frame.height, frame.format);
  }
  std::array<char, 256> layout{};
  av_channel_layout_describe(&frame.ch_layout, layout.data(), layout.size());
  return fmt::format("abuffer=time_base={}/{}:sample_rate={}:sample_fmt={}:channel_layout={}",
                     time_base_.num, time_base_.den, frame.sample_rate,
                     av_get_sample_fmt_name(static_cast<AVSampleFormat>(frame.format)),
                     layout.data());
}

void Filter::build() {
  std::unique_ptr<AVFilterGraph, FreeGraph> graph(allocated(avfilter_graph_alloc()));
  graph->nb_threads = 1;
  check(avfilter_graph_parse_ptr(graph.get(), description_.c_str(), nullptr, nullptr, nullptr),
        failure);
  source_ = graph->filters[0];
  sink_ = graph->filters[graph->nb_filters - 1];
  check(avfilter_graph_config(graph.get(), nullptr), failure);
  graph_ = std::move(graph);
}

void Filter::drain() {
  while (true) {
    Frame frame = make_frame();
    if (!received(av_buffersink_get_frame(sink_, frame.get()), failure)) return;
    frame->color_primaries = primaries_;
    frame->color_trc = transfer_;
    frame->pts = av_rescale_q(frame->pts, av_buffersink_get_time_base(sink_), time_base_);
    deliver_(std::move(frame));
  }
}

Frame converted(Frame frame, const PixelFormat& from, const PixelFormat& to) {
  Frame result;
  Filter filter(microseconds, [&](Frame delivered) { result = std::move(delivered); });
  filter.push(std::move(frame), conversion(from, to));
  filter.flush();
  to.label(*result);
  return result;
}

}  // namespace ebbscale::client
