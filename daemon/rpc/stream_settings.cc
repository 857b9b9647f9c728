#include "daemon/rpc/stream_settings.h"

#include <algorithm>
#include <stdexcept>

#include "daemon/heat/job.h"
#include "proto/ebbscale.pb.h"
#include "proto/limits.h"

namespace ebbscale::daemon {
namespace {

using kernels::Layout;
using kernels::Siting;
using std::to_string;

const Model& find_model(const std::string& name, const std::vector<Model>& models) {
  const auto found = name.empty() ? models.begin() : std::ranges::find(models, name, &Model::name);
  if (found != models.end()) return *found;
  std::string names;
  for (const Model& model : models) names += (names.empty() ? "" : ", ") + model.name;
  throw std::invalid_argument("the daemon has no model of that name; it has " + names);
}

Layout read_layout(v1::Layout layout) {
  switch (layout) {
    case v1::LAYOUT_GREY:
      return Layout::grey;
    case v1::LAYOUT_YUV420:
      return Layout::yuv420;
    case v1::LAYOUT_YUV422:
      return Layout::yuv422;
    case v1::LAYOUT_YUV444:
      return Layout::yuv444;
    case v1::LAYOUT_NV12:
      return Layout::nv12;
    default:
      throw std::invalid_argument("the layout must be grey, 4:2:0, 4:2:2, 4:4:4 or NV12");
  }
}

std::pair<Siting, Siting> read_siting(v1::ChromaSiting siting) {
  switch (siting) {
    case v1::CHROMA_SITING_LEFT:
      return {Siting::first, Siting::centre};
    case v1::CHROMA_SITING_CENTER:
      return {Siting::centre, Siting::centre};
    case v1::CHROMA_SITING_TOP_LEFT:
      return {Siting::first, Siting::first};
    case v1::CHROMA_SITING_TOP:
      return {Siting::centre, Siting::first};
    case v1::CHROMA_SITING_BOTTOM_LEFT:
      return {Siting::first, Siting::second};
    case v1::CHROMA_SITING_BOTTOM:
      return {Siting::centre, Siting::second};
    default:
      throw std::invalid_argument("the chroma siting is not one that the daemon knows");
  }
}

governor::Job read_job(const v1::StreamSettings& settings, const Model& model) {
  const double fps = settings.live_fps();
  if (fps != 0 && !(fps >= proto::least_live_fps && fps <= proto::most_live_fps)) {
    throw std::invalid_argument("a live stream must have 0.01 to 1000 frames a second");
  }
  if (settings.deadline_ms() != 0 && !proto::deadline_allowed(settings.deadline_ms())) {
    throw std::invalid_argument("a deadline must be from 0.01 ms to an hour");
  }
  governor::Job job = job_of(model.graph(), std::int64_t{settings.width()} * settings.height(),
                             static_cast<int>(settings.exit()));
  job.fps = fps;
  if (settings.deadline_ms() > 0) job.asked_deadline = Milliseconds(settings.deadline_ms());
  return job;
}

}  // namespace

void require_frame_size(std::int64_t width, std::int64_t height) {
  if (proto::frame_size_allowed(width, height)) return;
  throw std::invalid_argument("a frame of " + to_string(width) + "x" + to_string(height) +
                              " is outside the limits: 1x1 to " + to_string(proto::max_long_side) +
                              "x" + to_string(proto::max_short_side) + ", either way up");
}

void require_exit(const std::string& model, const kernels::Graph& graph, std::int64_t exit) {
  const int count = graph.exit_count();
  if (exit >= 1 && exit <= count) return;
  throw std::invalid_argument("there is no exit " + to_string(exit) + ": the model " + model +
                              " has " + (count == 1 ? "only exit 1" : "1 to " + to_string(count)));
}

void require_frame_bytes(const std::string& pixels, std::size_t bytes) {
  if (pixels.size() == bytes) return;
  throw std::invalid_argument("a frame has " + to_string(pixels.size()) +
                              " bytes, but the stream's settings call for " + to_string(bytes));
}

std::string too_many_streams() {
  return "the daemon is at its limit of " + to_string(Engine::max_streams) +
         " streams; try again when one has ended";
}

StreamSpec read_settings(const v1::StreamSettings& settings, const std::vector<Model>& models) {
  const Model& model = find_model(settings.model(), models);
  require_frame_size(settings.width(), settings.height());
  if (settings.exit() != 0) require_exit(model.name, model.graph(), settings.exit());
  const Layout layout = read_layout(settings.layout());
  if (settings.bit_depth() < 8 || settings.bit_depth() > (layout == Layout::nv12 ? 8 : 16)) {
    throw std::invalid_argument("the bit depth must be 8 to 16, and 8 for NV12");
  }
  const auto [across, down] = read_siting(settings.chroma_siting());
  return {&model,
          {static_cast<int>(settings.width()), static_cast<int>(settings.height()), layout,
           static_cast<int>(settings.bit_depth()), across, down},
          read_job(settings, model)};
}

}  // namespace ebbscale::daemon
