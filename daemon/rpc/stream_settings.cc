#include "daemon/rpc/stream_settings.h"

#include <algorithm>
#include <stdexcept>

#include "daemon/heat/job.h"
#include "proto/ebbscale.pb.h"
#include "proto/limits.h"
#include "proto/settings.h"

namespace ebbscale::daemon {
namespace {

using std::to_string;

const Model& find_model(const std::string& name, const std::vector<Model>& models) {
  const auto found = name.empty() ? models.begin() : std::ranges::find(models, name, &Model::name);
  if (found != models.end()) return *found;
  std::string names;
  for (const Model& model : models) names += (names.empty() ? "" : ", ") + model.name;
  throw std::invalid_argument("the daemon has no model of that name; it has " + names);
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
  const proto::FrameFormat format = proto::read_format(settings);
  if (settings.exit() != 0) require_exit(model.name, model.graph(), settings.exit());
  return {&model, format, read_job(settings, model)};
}

}  // namespace ebbscale::daemon
