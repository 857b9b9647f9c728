#include "tests/kernels/samples.h"

#include <cmath>

namespace ebbscale::tests {

using namespace kernels;

namespace {

class RandomGraph {
 public:
  struct Read {
    int tensor, side;
    bool edge_padding = false;
  };

  explicit RandomGraph(Random& random) : random_(random) {}

  std::vector<float> values(std::size_t count, float low, float high) {
    std::vector<float> list(count);
    for (float& value : list) value = std::uniform_real_distribution(low, high)(random_);
    return list;
  }

  Layer& conv(const std::vector<Read>& reads, int channels) {
    Layer layer{.out_channels = channels, .bias = values(channels, 0, 0.2F)};
    for (const auto& [tensor, side, edge_padding] : reads) {
      Term term{tensor, graph.channels(tensor), side, edge_padding};
      const float spread =
          1 / std::sqrt(static_cast<float>(term.weight_index(1, 0, 0) * reads.size()));
      term.weights = values(term.weight_index(channels, 0, 0), -spread, spread);
      layer.terms.push_back(term);
    }
    return graph.layers.emplace_back(layer);
  }

  Layer& exit(const std::vector<Read>& reads, std::optional<Operand> early) {
    Layer& layer = conv(reads, 4);
    layer.is_exit = true;
    layer.early = early;
    graph.exits.push_back({static_cast<int>(graph.layers.size()) - 1});
    return layer;
  }

  Graph graph;

 private:
  Random& random_;
};

}  // namespace

Graph varied_graph(Random& random) {
  RandomGraph g(random);
  Layer& stem = g.conv({{luma_input, 5, true}}, 19);  // 0
  stem.slope = g.values(19, -0.5F, 1.5F);
  stem.shift = g.values(19, -0.2F, 0.2F);
  Layer& block = g.conv({{0, 3}}, 19);  // 1
  block.early = {0, -1};
  block.low = g.values(19, -0.4F, -0.2F);
  block.high = g.values(19, 0.2F, 0.4F);
  block.late = {luma_input, -1};
  Layer& narrow = g.conv({{1, 3}}, 7);  // 2
  narrow.slope = g.values(7, 0, 1);
  narrow.late = {luma_input};
  g.exit({{2, 3}}, Operand{luma_input});  // 3
  g.conv({{1, 1}}, 1);                    // 4
  g.conv({{2, 5}}, 4).early = {4};        // 5
  g.conv({{1, 1}}, 33).early = {4};       // 6
  g.exit({{6, 1}}, Operand{5}).slope = g.values(4, -1, 0);

  // One chain on a CPU, and two on a GPU.
  g.conv({{luma_input, 3}}, 6).slope = g.values(6, 0, 1);  // 8
  g.conv({{8, 3}}, 6).late = {8};                          // 9
  g.conv({{9, 3}}, 3);                                     // 10
  g.conv({{10, 3}}, 1).sigmoid = true;                     // 11
  Layer& blend = g.exit({{10, 3}, {luma_input, 3, true}}, std::nullopt);
  blend.shift = g.values(4, 0.6F, 1);
  blend.factor = {11};
  return g.graph;
}

Graph graph_with_history(Random& random) {
  RandomGraph g(random);
  g.exit({{luma_input, 1}}, Operand{luma_input});                                     // 0
  g.conv({{luma_input, 5, true}, {moved_output, 3, true}, {moved_input, 3}}, 8);      // 1
  g.conv({{1, 1}}, 5).slope = g.values(5, 0, 1);                                      // 2
  g.conv({{2, 3}}, 1).sigmoid = true;                                                 // 3
  Layer& blend = g.exit({{1, 3}, {luma_input, 5, true}}, Operand{moved_output, -1});  // 4
  blend.factor = {3};
  blend.late = {moved_output};
  g.conv({{1, 1}, {2, 1}, {moved_input, 1}}, 9).factor = {3};  // 5
  g.conv({{5, 1}}, 4).sigmoid = true;                          // 6
  g.exit({{moved_output, 1}, {5, 1}}, Operand{moved_input}).factor = {6};
  return g.graph;
}

FrameFormat random_format(Random& random, Layout layout, int bit_depth, int largest_width,
                          int largest_height) {
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  return {1 + below(largest_width), 1 + below(largest_height), layout, bit_depth,
          Siting{below(2)},         Siting{below(3)}};
}

Pixels noise(Random& random, const FrameFormat& format) {
  Pixels pixels(format.bytes());
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const bool high_byte = format.bit_depth > 8 && i % 2 == 1;
    pixels[i] = random() & format.max_code() >> (high_byte ? 8 : 0);
  }
  return pixels;
}

Pixels upscale(Lane& lane, const Network& network, int exit, const FrameFormat& format,
               const Pixels& pixels) {
  return Session(lane, network, format).upscale(exit, pixels);
}

Scene::Scene(Random& random, const FrameFormat& format) : format_(format) {
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (auto& [across, down, phase] : waves_) {
    const float scale = std::pow(0.3F, 1 + uniform(random));
    std::tie(across, down, phase) =
        std::tuple(scale * uniform(random), scale * uniform(random), 3 * uniform(random));
  }
}

Pixels Scene::view(float right, float down) const {
  std::vector<float> codes(format_.bytes() / (format_.bit_depth > 8 ? 2 : 1));
  for (int i = 0; i < std::ssize(codes); ++i) {
    const int x = i % format_.width, y = i / format_.width;
    float level = 0.5F;
    for (const auto& wave : waves_)
      level += 0.04F * std::sin(wave[0] * (x + right) + wave[1] * (y + down) + wave[2]);
    codes[i] = level * format_.max_code();
  }
  return pack(format_, codes);
}

}  // namespace ebbscale::tests
