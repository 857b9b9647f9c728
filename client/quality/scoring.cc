#include "client/quality/scoring.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "client/lib/frame_stream.h"
#include "client/terminal/messages.h"

namespace ebbscale::client {
namespace {

// Of the example's first `frames`.
ExitScore score_exit(const Connection& connection, const std::string& model, int exit,
                     const Example& example, std::size_t frames) {
  const int width = example.originals.front().width;
  const int height = example.originals.front().height;
  v1::StreamSettings settings;
  settings.set_model(model);
  settings.set_exit(exit);
  settings.set_width(width / 2);
  settings.set_height(height / 2);
  settings.set_layout(example.has_chroma ? v1::LAYOUT_YUV420 : v1::LAYOUT_GREY);
  settings.set_bit_depth(8);
  FrameStream stream(connection.channel(), settings);

  ExitScore score;
  // One frame at a time, so that scoring takes no time from a daemon that computes on this CPU.
  for (std::size_t i = 0; i < frames; ++i) {
    if (frames > 1)
      say_meanwhile(fmt::format("exit {}, frame {} of {}", exit, i + 1, frames).c_str());
    std::ranges::copy(example.halved.at(i), stream.acquire());
    stream.submit({});
    const auto [reply, picture, link_bytes] = stream.receive();
    if (static_cast<int>(reply.exit()) != exit) {
      throw std::runtime_error(fmt::format("the daemon ran exit {} in place of exit {}: {}",
                                           reply.exit(), exit, reply.exit_reason()));
    }
    const Luma& original = example.originals[i];
    const Luma upscaled{
        width, height, {reinterpret_cast<const char*>(picture.get()), original.pixels.size()}};
    score.fidelity.add_share(example.metric.compare(upscaled, original), frames);
    score.gpu_ms += reply.gpu_ms() / frames;
  }
  stream.finish();
  if (frames > 1) say_meanwhile("");
  return score;
}

}  // namespace

Score score_example(const Connection& connection, const v1::ModelInfo& model,
                    const Example& example) {
  Score score{example.baseline};
  for (int exit = 1; exit <= model.exits_size(); ++exit) {
    score.exits.push_back(
        score_exit(connection, model.name(), exit, example, example.originals.size()));
  }
  return score;
}

void warm_up(const Connection& connection, const v1::ModelInfo& model, const Example& example) {
  // The kernels that use history may first be needed by the second frame.
  const std::size_t frames = std::min<std::size_t>(example.originals.size(), 2);
  for (int exit = 1; exit <= model.exits_size(); ++exit) {
    score_exit(connection, model.name(), exit, example, frames);
  }
}

Score mean_of(const std::vector<Score>& scores) {
  Score mean{.exits = std::vector<ExitScore>(scores.front().exits.size())};
  for (const Score& score : scores) {
    mean.baseline.add_share(score.baseline, scores.size());
    for (std::size_t i = 0; i < score.exits.size(); ++i) {
      mean.exits[i].fidelity.add_share(score.exits[i].fidelity, scores.size());
      mean.exits[i].gpu_ms += score.exits[i].gpu_ms / scores.size();
    }
  }
  return mean;
}

}  // namespace ebbscale::client
