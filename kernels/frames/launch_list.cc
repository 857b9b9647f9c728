#include "kernels/frames/launch_list.h"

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
        slots_(assign_slots(network.graph(), exit)) {}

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

  Launch import(const Strip& strip) const {
    return on(strip, {"import",
                      &kernels_.import,
                      {format_.width, strip.rows},
                      {Place::frame, place_of(luma_input)}});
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

  Launch layer(const Strip& strip, int index) const {
    const Layer& layer = network_.graph().layers[index];
    const Kernel& kernel = kernels_.layers[index];
    // What the layer lacks is never read, but must be something.
    const Place unused = place_of(layer.terms.front().tensor);
    std::vector<Launch::Argument> arguments;
    arguments.reserve(Layer::max_terms);
    for (const Term& term : layer.terms) arguments.emplace_back(place_of(term.tensor));
    arguments.resize(Layer::max_terms, unused);
    for (const auto& operand : {layer.early, layer.factor, layer.late}) {
      arguments.emplace_back(operand ? place_of(operand->tensor) : unused);
    }
    arguments.insert(arguments.end(), {layer.is_exit ? Place::picture : place_of(index),
                                       kernel.weights(), network_.stage_constants(index)});
    return on(strip, {layer_label(layer),
                      &kernel,
                      {format_.width, strip.rows, layer.out_channels},
                      std::move(arguments),
                      1.0 * layer.weight_count() * format_.width * strip.rows,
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
    launches.push_back(lister.import(strip));
    if (moves && &strip == &strips.front()) {
      launches.push_back(lister.pyramid());
      for (int level = motion::levels - 1; level >= 0; --level)
        launches.push_back(lister.search(level));
    }
    if (moves) launches.push_back(lister.warp(strip));
    for (const int layer : network.graph().layers_for(exit))
      launches.push_back(lister.layer(strip, layer));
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

std::string layer_label(const Layer& layer) {
  using std::to_string;
  std::string inputs;
  for (const Term& term : layer.terms)
    inputs += (inputs.empty() ? "" : "+") + to_string(term.channels);
  const std::string kind = layer.is_exit ? "exit " : (layer.sigmoid ? "gate " : "conv ");
  const std::string side = to_string(layer.terms.front().side);
  return kind + (layer.terms.size() == 1 ? side + "x" + side + " " : "") + inputs + ">" +
         to_string(layer.out_channels) + (layer.factor ? " gated" : "");
}

}  // namespace ebbscale::kernels
