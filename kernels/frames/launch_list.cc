#include "kernels/frames/launch_list.h"

#include <algorithm>
#include <bit>

#include "kernels/frames/motion_rules.h"
#include "proto/chroma_filter.h"

namespace ebbscale::kernels {
namespace {

// As cl/motion.cl's level_of() has them.
Tile pyramid_base(const FrameFormat& format) {
  const auto padded = [](int side) { return round_up(side, motion::margin) + 2 * motion::margin; };
  return {padded(format.width), padded(format.height), 2};
}

Tile blocks_at(const FrameFormat& format, int level) {
  const int side = motion::block << level;
  return {divide_up(format.width, side), divide_up(format.height, side)};
}

class Lister {
 public:
  Lister(const Network& network, const FrameFormat& format, int exit)
      : network_(network),
        kernels_(network.kernels(format)),
        format_(format),
        slots_(assign_slots(network.graph(), network.chains(), exit)) {}

  Launch chroma() const {
    const FrameFormat large = format_.doubled();
    const int step = format_.layout == Layout::nv12 ? 2 : 1;
    const Tile source{format_.chroma_width() * step, format_.chroma_height(), 2 / step};
    const auto taps =
        std::bit_cast<std::array<std::array<float, 4>, 4>>(proto::chroma_taps(format_));
    return {"chroma",
            &kernels_.chroma,
            source,
            {Place::frame, Place::picture, format_.luma_samples(), large.luma_samples(),
             source.columns, source.rows, large.chroma_width() * step, large.chroma_height(), step,
             format_.max_code(), taps[0], taps[1], taps[2], taps[3]}};
  }

  Launch pyramid() const {
    return {"pyramid",
            &kernels_.motion->pyramid,
            pyramid_base(format_),
            {Place::frame, Place::last_frame, Place::pyramids, Place::votes, HasHistory{},
             format_.width, format_.height, format_.max_code()}};
  }

  Launch search(int level) const {
    return {"motion 1/" + std::to_string(1 << level),
            &kernels_.motion->search,
            blocks_at(format_, level),
            {Place::pyramids, Place::blocks, Place::votes, level, format_.width, format_.height},
            level == 0 ? 1.0 * motion_macs_per_pixel * format_.luma_samples() : 0};
  }

  // Its rows count from the top of the block in which the strip begins.
  Launch warp(const Strip& strip) const {
    return on(strip, {"warp",
                      &kernels_.motion->warp,
                      {format_.width, strip.top % motion::block + strip.rows},
                      {Place::frame, Place::last_frame, Place::last_picture, Place::blocks,
                       Place::votes, place_of(moved_input), place_of(moved_output), format_.height},
                      1.0 * warp_macs_per_pixel * format_.width * strip.rows});
  }

  Launch chain(const Strip& strip, int index) const {
    const Graph& graph = network_.graph();
    const Chain& chain = network_.chains()[index];
    const Layer& last = graph.layers[chain.last()];
    const Kernel& kernel = kernels_.chains[index];
    std::vector<Launch::Argument> arguments;
    std::ranges::transform(chain.stored(), std::back_inserter(arguments),
                           [&](int tensor) { return place_of(tensor); });
    arguments.insert(arguments.end(),
                     {Place::frame, last.is_exit ? Place::picture : place_of(chain.last()),
                      kernel.weights(), kernel.constants(), network_.compute_units()});
    double macs = 0;
    for (const int layer : chain.layers())
      macs += 1.0 * graph.layers[layer].weight_count() * format_.width * strip.rows;
    return on(strip, {chain_label(graph, chain),
                      &kernel,
                      {format_.width, strip.rows, last.out_channels},
                      std::move(arguments),
                      macs,
                      index});
  }

 private:
  Place place_of(int tensor) const {
    return Place{static_cast<int>(Place::first_slot) + slots_.at(tensor)};
  }

  // With cl/samples.cl's STRIP_PARAMETERS.
  Launch on(const Strip& strip, Launch launch) const {
    launch.arguments.insert(launch.arguments.end(),
                            {format_.width, strip.rows, strip.top, strip.keep_first, strip.keep_end,
                             format_.max_code()});
    return launch;
  }

  const Network& network_;
  const Network::Kernels& kernels_;
  FrameFormat format_;
  std::map<int, int> slots_;
};

}  // namespace

std::vector<Launch> list_launches(const Network& network, const FrameFormat& format,
                                  const std::vector<Strip>& strips, int exit) {
  const Lister lister(network, format, exit);
  const bool moves = network.graph().uses_history(exit);
  std::vector<Launch> launches;
  if (format.layout != Layout::grey) launches.push_back(lister.chroma());
  for (const Strip& strip : strips) {
    if (moves && &strip == &strips.front()) {
      launches.push_back(lister.pyramid());
      for (int level = motion::levels - 1; level >= 0; --level)
        launches.push_back(lister.search(level));
    }
    if (moves) launches.push_back(lister.warp(strip));
    for (const int chain : chains_for(network.graph(), network.chains(), exit))
      launches.push_back(lister.chain(strip, chain));
  }
  return launches;
}

std::vector<std::size_t> motion_bytes(const FrameFormat& format) {
  constexpr std::size_t read_beyond = 16;  // by the last row's vector
  const Tile base = pyramid_base(format);
  std::size_t pyramids = read_beyond, blocks = 0;
  for (int level = 0; level < motion::levels; ++level) {
    pyramids += 2UL * (base.columns >> level) * (base.rows >> level);
    const Tile count = blocks_at(format, level);
    blocks += sizeof(cl_float4) * count.columns * count.rows;
  }
  return {pyramids, blocks, sizeof(cl_int)};
}

std::string chain_label(const Graph& graph, const Chain& chain) {
  using std::to_string;
  const Layer &first = graph.layers[chain.layers().front()], &last = graph.layers[chain.last()];
  std::string shape;
  for (const Term& term : first.terms)
    shape += (shape.empty() ? "" : "+") + to_string(term.channels);
  shape += ">" + to_string(last.out_channels);
  const std::string kind = last.is_exit ? "exit " : (last.sigmoid ? "gate " : "conv ");
  if (&first != &last) return kind + shape + ", " + to_string(chain.layers().size()) + " layers";
  const std::string side = to_string(last.terms.front().side);
  return kind + (last.terms.size() == 1 ? side + "x" + side + " " : "") + shape +
         (last.factor ? " gated" : "");
}

}  // namespace ebbscale::kernels
