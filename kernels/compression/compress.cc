#include "kernels/compression/compress.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "kernels/compression/pruner.h"
#include "kernels/graph/fusion.h"
#include "kernels/network/timing.h"
#include "proto/median.h"

namespace ebbscale::kernels {
namespace {

// The gpu kernels work on 4 channels at a time. The first is the most that a model file may have.
constexpr std::array widths{64, 48, 32, 24, 16, 12, 8, 4};
constexpr int timed_frames = 7;
constexpr double unlimited = std::numeric_limits<double>::infinity();

int widest(const Graph& graph) {
  return std::ranges::max_element(graph.layers, {}, &Layer::out_channels)->out_channels;
}

Graph with_exits(Graph graph, int count) {
  graph.exits.resize(count);
  return without_unused_layers(std::move(graph));
}

// Candidates are tried in order of loss, so the first that meets the QoS is the best.
class Search {
 public:
  Search(Runtime& runtime, const Graph& original, const Qos& qos)
      : runtime_(runtime),
        lane_(runtime.make_lane()),
        qos_(qos),
        format_{qos.width, qos.height, Layout::yuv420},
        original_(original),
        pruner_(original),
        original_db_(pruner_.psnr_db(original)) {}

  Compressed run() {
    before_ = measure(original_);
    if (excess(before_) <= 1) return {original_, before_, before_, false};
    offer(widest(original_) > widths[0] ? pruner_.narrowed(original_, widths[0]) : original_);
    // If even the smallest candidate is too much, there is no need to try them all.
    const bool hopeless = !try_candidate(smallest());
    while (!hopeless && !waiting_.empty()) {
      const auto candidate = waiting_.extract(waiting_.begin());
      const Graph& graph = candidate.mapped();
      if (candidate.key() > qos_.max_loss_db.value_or(unlimited)) break;
      if (auto result = try_candidate(graph)) return *std::move(result);
      offer_smaller(graph);
    }
    throw QosOutOfReach(
        fmt::format("no smaller model meets that at {}x{}; the nearest has {}: {:.1f} ms, {:.1f} "
                    "MB, {:.2f} dB lost",
                    qos_.width, qos_.height, shape_text(nearest_->graph), nearest_->after.median_ms,
                    nearest_->after.memory_mb, nearest_->loss_db));
  }

 private:
  void offer(Graph graph) {
    if (!offered_.emplace(graph.exit_count(), graph.layers.size(), widest(graph)).second) return;
    const double loss_db = original_db_.back() - pruner_.psnr_db(graph).back();
    if (std::isfinite(loss_db)) waiting_.emplace(loss_db, std::move(graph));
  }

  void offer_smaller(const Graph& graph) {
    if (graph.exit_count() > 1) offer(with_exits(graph, graph.exit_count() - 1));
    if (auto shorter = pruner_.shortened(graph)) offer(*std::move(shorter));
    const auto* width = std::ranges::find_if(widths, [&](int w) { return w < widest(graph); });
    if (width != widths.end()) offer(pruner_.narrowed(graph, *width));
  }

  Graph smallest() const {
    Graph graph = pruner_.narrowed(with_exits(original_, 1), widths.back());
    while (auto shorter = pruner_.shortened(graph)) graph = *std::move(shorter);
    return graph;
  }

  // The largest share of a limit that it takes.
  double excess(const Cost& cost) const {
    return std::max(cost.median_ms / qos_.deadline_ms.value_or(unlimited),
                    cost.memory_mb / qos_.memory_mb.value_or(unlimited));
  }

  // The result, if it is within the deadline and the memory.
  std::optional<Compressed> try_candidate(Graph graph) {
    if (const double in_float_mb = memory_mb(graph);
        in_float_mb > qos_.memory_mb.value_or(unlimited)) {
      graph.half_storage = true;
      graph.half_storage = memory_mb(graph) < in_float_mb;  // only the cpu kernels gain by it
    }
    const std::vector<double> scores = pruner_.psnr_db(graph);
    for (int exit = 0; exit < graph.exit_count(); ++exit) {
      if (auto& psnr_db = graph.exits[exit].psnr_db) *psnr_db -= original_db_[exit] - scores[exit];
    }
    const auto distance = [&](const Compressed& candidate) {
      return std::pair(candidate.loss_db > qos_.max_loss_db.value_or(unlimited),
                       excess(candidate.after));
    };
    Compressed result{
        graph, before_, {.memory_mb = memory_mb(graph)}, true, original_db_.back() - scores.back()};
    // Timing it means compiling its chains, so first see whether its memory alone rules it out.
    if (excess(result.after) > 1 && nearest_ && distance(result) >= distance(*nearest_))
      return std::nullopt;
    result.after = measure(graph);
    spdlog::info("tried {}: {:.1f} ms, {:.1f} MB, {:.2f} dB lost", shape_text(graph),
                 result.after.median_ms, result.after.memory_mb, result.loss_db);
    if (!nearest_ || distance(result) < distance(*nearest_)) nearest_ = result;
    return excess(result.after) <= 1 ? std::optional(result) : std::nullopt;
  }

  // For the frame in one piece.
  double memory_mb(const Graph& graph) const {
    std::size_t bytes = 0;
    for (const Storage& slot : slots_for(*runtime_.family(), graph, format_, format_.height)) {
      bytes += slot.bytes();
    }
    for (const Layer& layer : graph.layers) bytes += layer.weight_count() * sizeof(float);
    return static_cast<double>(bytes) / (1 << 20);
  }

  Cost measure(const Graph& graph) {
    const auto [network, note] = runtime_.prepare(graph);
    if (!note.empty()) spdlog::warn("the model being timed {}", note);
    Session session(lane_, network, format_);
    return {proto::median(time_frames(session, graph.exit_count(), timed_frames).frames_ms),
            graph.macs_per_pixel(graph.exit_count()), memory_mb(graph)};
  }

  Runtime& runtime_;
  Lane lane_;
  Qos qos_;
  FrameFormat format_;
  const Graph& original_;
  Pruner pruner_;
  std::vector<double> original_db_;
  Cost before_;
  std::multimap<double, Graph> waiting_;  // by loss
  std::set<std::tuple<int, std::size_t, int>> offered_;
  std::optional<Compressed> nearest_;
};

}  // namespace

Compressed compress(Runtime& runtime, const Graph& original, const Qos& qos) {
  return Search(runtime, original, qos).run();
}

std::string shape_text(const Graph& graph) {
  const int exits = graph.exit_count();
  return fmt::format("{} exit{}, {} layers deep, {} channels{}", exits, exits == 1 ? "" : "s",
                     graph.layers_for(exits).size(), widest(graph),
                     graph.half_storage ? " in half" : "");
}

}  // namespace ebbscale::kernels
