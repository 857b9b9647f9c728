#include "client/quality/clip.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "client/media/input/source.h"
#include "client/media/pack.h"
#include "client/media/round_trip.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

// The ceiling is a mean square error of 0.01, so that a few black frames do not swamp the rest.
constexpr Metric clip_metric{.border = 8, .highest_psnr_db = 68.1308};
constexpr int most_rows = 720;
constexpr int size_step = 4;  // half the size must be even, for 4:2:0
constexpr int least_side =
    (2 * clip_metric.border + ssim_window + size_step - 1) / size_step * size_step;
constexpr std::int64_t most_gb = 1;

// How a video's frames become the originals.
struct Fit {
  int width = 0;
  int height = 0;
  std::string chain;
};

Fit fit_of(const VideoInfo& video) {
  int columns = video.width;
  int rows = video.height;
  if (video.orientation.transpose) std::swap(columns, rows);
  const int height = std::min(rows, most_rows);
  const int width = 2 * static_cast<int>(av_rescale(columns, height, std::int64_t{2} * rows));
  Fit fit{width - width % size_step, height - height % size_step, video.orientation.chain()};
  append(fit.chain,
         fmt::format(
             "scale={}:{}:flags=lanczos:in_range={}:out_range=limited,format=yuv420p,crop={}:{}",
             width, height, video.working.range == AVCOL_RANGE_JPEG ? "full" : "limited", fit.width,
             fit.height));
  return fit;
}

void check_size(const std::string& name, const Fit& fit, int frames) {
  if (std::min(fit.width, fit.height) < least_side) {
    throw std::runtime_error(
        fmt::format("{} is too small to score: it comes to {}×{}, and needs {} pixels each way",
                    name, fit.width, fit.height, least_side));
  }
  const std::int64_t pixels = std::int64_t{fit.width} * fit.height;
  const std::int64_t frame_bytes = pixels + pixels / 4 * 3 / 2;  // the luma, and the half in 4:2:0
  const std::int64_t most_frames = most_gb * 1'000'000'000 / frame_bytes;
  if (frames > most_frames) {
    throw std::invalid_argument(
        fmt::format("{} frames of {} would take over {} GB of memory; give --frames {} or fewer",
                    frames, name, most_gb, most_frames));
  }
}

Luma luma_of(const AVFrame& frame) {
  Luma luma{frame.width, frame.height};
  pack_planes(frame, AV_PIX_FMT_GRAY8, luma.pixels);
  return luma;
}

}  // namespace

Example load_clip(const std::string& path, const ClipOptions& options) {
  Source source(path, {.size_divisor = 2, .note = [&](const std::string& text) {
                         say(fmt::format("'{}': {}", path, text));
                       }});
  const Fit fit = fit_of(source.video());
  check_size(source.input().name(), fit, options.frames);

  // The stages, last first.
  Example clip{.has_chroma = true, .metric = clip_metric};
  std::vector<Fidelity> lanczos;
  Filter enlarging(RoundTrip::time_base, [&](Frame frame) {
    lanczos.push_back(clip.metric.compare(luma_of(*frame), clip.originals.at(lanczos.size())));
  });
  RoundTrip coding(fit.width / 2, fit.height / 2, options.crf, [&](Frame frame) {
    pack_planes(*frame, AV_PIX_FMT_YUV420P, clip.halved.emplace_back());
    enlarging.push(std::move(frame), "scale=iw*2:ih*2:flags=lanczos");
  });
  Filter halving(RoundTrip::time_base, [&](Frame frame) { coding.push(std::move(frame)); });
  Filter fitting(RoundTrip::time_base, [&](Frame frame) {
    clip.originals.push_back(luma_of(*frame));
    halving.push(std::move(frame), "scale=iw/2:ih/2:flags=bicubic");
  });

  for (int count = 0; count < options.frames;) {
    std::optional<Source::Item> item = source.next();
    if (!item) break;
    Frame* frame = std::get_if<Frame>(&*item);
    if (!frame) continue;
    (*frame)->pts = count++;
    fitting.push(std::move(*frame), fit.chain);
  }
  if (!source.damage().empty()) throw std::runtime_error(source.damage());
  fitting.flush();
  halving.flush();
  coding.flush();
  enlarging.flush();
  for (const Fidelity& frame : lanczos) clip.baseline.add_share(frame, lanczos.size());
  return clip;
}

}  // namespace ebbscale::client
