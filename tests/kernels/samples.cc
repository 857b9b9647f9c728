#include "tests/kernels/samples.h"

#include <cmath>

namespace ebbscale::tests {

using namespace kernels;

Graph varied_graph(Random& random) {
  const auto values = [&](std::size_t count, float low, float high) {
    std::vector<float> list(count);
    for (float& value : list) value = std::uniform_real_distribution(low, high)(random);
    return list;
  };
  Graph graph;
  const auto conv = [&](int input, int side, int channels) -> Layer& {
    Layer layer{.input = input,
                .in_channels = graph.channels(input),
                .out_channels = channels,
                .side = side};
    const float spread = 1 / std::sqrt(static_cast<float>(layer.weight_index(1, 0, 0)));
    layer.weights = values(layer.weight_index(channels, 0, 0), -spread, spread);
    layer.bias = values(channels, 0, 0.2F);
    return graph.layers.emplace_back(layer);
  };
  const auto exit = [&](int input, int side, std::optional<Residual> residual) -> Layer& {
    Layer& layer = conv(input, side, 4);
    layer.is_exit = true;
    layer.residual = residual;
    graph.exits.push_back({static_cast<int>(graph.layers.size()) - 1});
    return layer;
  };

  Layer& stem = conv(model_input, 5, 19);  // 0
  stem.edge_padding = true;
  stem.slope = values(19, -0.5F, 1.5F);
  stem.shift = values(19, -0.2F, 0.2F);
  Layer& block = conv(0, 3, 19);  // 1
  block.residual = {0, -1};
  block.low = values(19, -0.4F, -0.2F);
  block.high = values(19, 0.2F, 0.4F);
  Layer& narrow = conv(1, 3, 7);  // 2
  narrow.slope = values(7, 0, 1);
  narrow.residual = {model_input, 1, true};
  exit(2, 3, Residual{model_input});  // 3
  conv(1, 1, 1);                      // 4
  conv(2, 5, 4).residual = {4};       // 5
  exit(1, 1, Residual{5}).slope = values(4, -1, 0);
  exit(model_input, 3, std::nullopt).shift = values(4, 0.3F, 0.6F);
  return graph;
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
    pixels[i] = random() & (high_byte ? format.max_code() >> 8 : 0xff);
  }
  return pixels;
}

Pixels upscale(Lane& lane, const Network& network, int exit, const FrameFormat& format,
               const Pixels& pixels) {
  Pixels picture(format.doubled().bytes());
  FramePass(lane, network, exit, format, pixels).finish(picture);
  return picture;
}

}  // namespace ebbscale::tests
