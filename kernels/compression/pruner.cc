#include "kernels/compression/pruner.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <map>

#include "kernels/compression/dead_leaves.h"
#include "kernels/graph/fusion.h"
#include "kernels/reference/motion.h"

namespace ebbscale::kernels {
namespace {

using Matrix = Eigen::MatrixXf;  // a row for each pixel of each picture, a column for each channel
using Tensors = std::map<int, Matrix>;
using Channels = std::vector<int>;

constexpr int side = 40;
constexpr int area = side * side;
// The fitting set begins with flat pictures, which count for more so that flat areas stay flat.
constexpr int flat_pictures = 2, fitting_pictures = 10, scoring_pictures = 6;
constexpr float flat_weight = 20;
constexpr double ridge = 1e-5;

Eigen::Map<const Eigen::RowVectorXf> as_row(const std::vector<float>& values) {
  return {values.data(), std::ssize(values)};
}

Eigen::Index weights_of_one(const Layer& layer) {
  return static_cast<Eigen::Index>(layer.weight_count() / layer.out_channels);
}

// What one tap of a term sees of one channel.
void copy_window(const Term& term, const float* channel, int tap, Matrix::ColXpr column) {
  const int dx = tap % term.side - term.radius(), dy = tap / term.side - term.radius();
  for (int row = 0; row < column.rows(); row += side) {
    const int y = row % area / side, near_y = std::clamp(y + dy, 0, side - 1);
    const float* source = channel + row + (near_y - y) * side;
    for (int x = 0; x < side; ++x) {
      const int near_x = std::clamp(x + dx, 0, side - 1);
      const bool seen = term.edge_padding || (near_x == x + dx && near_y == y + dy);
      column(row + x) = seen ? source[near_x] : 0;
    }
  }
}

// A column for each weight of an output channel, term by term, and one of ones for its bias.
Matrix windows(const Layer& layer, const Tensors& tensors) {
  Matrix result = Matrix::Ones(tensors.at(luma_input).rows(), weights_of_one(layer) + 1);
  int column = 0;
  for (const Term& term : layer.terms) {
    for (int i = 0; i < term.channels * term.taps(); ++i) {
      copy_window(term, tensors.at(term.tensor).col(i / term.taps()).data(), i % term.taps(),
                  result.col(column++));
    }
  }
  return result;
}

Matrix coefficients(const Layer& layer) {
  Matrix result = Matrix::Zero(weights_of_one(layer) + 1, layer.out_channels);
  int first = 0;
  for (const Term& term : layer.terms) {
    const int rows = term.channels * term.taps();
    result.middleRows(first, rows) = Matrix::Map(term.weights.data(), rows, layer.out_channels);
    first += rows;
  }
  if (!layer.bias.empty()) result.row(first) = as_row(layer.bias);
  return result;
}

void set_coefficients(Layer& layer, const Matrix& values) {
  int first = 0;
  for (Term& term : layer.terms) {
    const int rows = term.channels * term.taps();
    Matrix::Map(term.weights.data(), rows, layer.out_channels) = values.middleRows(first, rows);
    first += rows;
  }
  layer.bias.assign(values.row(first).begin(), values.row(first).end());
  layer.macs_per_pixel = static_cast<int>(layer.weight_count());
}

// With a column for each of the layer's channels.
Matrix operand_of(const Layer& layer, const Operand& operand, const Tensors& tensors) {
  const Matrix& other = tensors.at(operand.tensor);
  return operand.gain * other.replicate(1, layer.out_channels / other.cols());
}

Matrix activated(Matrix values, const Layer& layer, const Tensors& tensors) {
  for (int c = 0; c < values.cols(); ++c) {
    for (float& value : values.col(c)) {
      if (!layer.slope.empty() && value < 0) value *= layer.slope[c];
      if (!layer.low.empty()) value = std::min(std::max(value, layer.low[c]), layer.high[c]);
      if (layer.sigmoid) value = 1 / (1 + std::exp(-value));
      if (!layer.shift.empty()) value += layer.shift[c];
    }
  }
  if (layer.factor) values.array() *= operand_of(layer, *layer.factor, tensors).array();
  if (layer.late) values += operand_of(layer, *layer.late, tensors);
  return values;
}

struct Trace {
  Tensors sums;  // before the activation
  Tensors outputs;
};

// Runs the graph. `adjust` sees each layer, and its windows, just before that.
Trace run(const Graph& graph, const Tensors& inputs, auto adjust) {
  Trace trace{{}, inputs};
  for (int index = 0; index < std::ssize(graph.layers); ++index) {
    const Layer& layer = graph.layers[index];
    const Matrix seen = windows(layer, trace.outputs);
    adjust(index, seen, trace.outputs);
    Matrix& sums = trace.sums[index] = seen * coefficients(layer);
    if (layer.early) sums += operand_of(layer, *layer.early, trace.outputs);
    trace.outputs[index] = activated(sums, layer, trace.outputs);
  }
  return trace;
}

Trace run(const Graph& graph, const Tensors& inputs) {
  return run(graph, inputs, [](auto&&...) {});
}

// Pixel `index` of a doubled picture.
decltype(auto) phase_at(auto& phases, int picture, int index) {
  const int x = index % (2 * side), y = index / (2 * side);
  return phases(picture * area + y / 2 * side + x / 2, y % 2 * 2 + x % 2);
}

Matrix picture_of(const Trace& trace, const Exit& exit) {
  return trace.outputs.at(exit.layer).cwiseMax(0).cwiseMin(1);
}

// Least squares, held to the present weights wherever the pictures say nothing.
void refit_layer(Layer& layer, Matrix seen, Matrix wanted) {
  const Matrix present = coefficients(layer);
  wanted -= seen * present;
  const Eigen::Index weights = seen.cols() - 1;
  const double stiffness = 1e-9 + ridge * seen.leftCols(weights).squaredNorm() / weights;
  seen.topRows(flat_pictures * area) *= flat_weight;
  wanted.topRows(flat_pictures * area) *= flat_weight;
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(seen.cols(), seen.cols());
  for (int row = 0; row < seen.rows(); row += area) {  // in pieces, or float sums lose too much
    const Matrix part = seen.middleRows(row, area).transpose() * seen.middleRows(row, area);
    gram += part.cast<double>();
  }
  gram.diagonal().array() += stiffness;
  const Eigen::MatrixXd pull = Matrix(seen.transpose() * wanted).cast<double>();
  set_coefficients(layer, present + gram.ldlt().solve(pull).cast<float>());
}

// Greedily, the channels from which the others are best predicted.
Channels most_telling(Matrix covariance, int count) {
  const float noise = 1e-12F + 1e-6F * covariance.trace();  // all that is left of a twin
  Channels chosen;
  while (std::ssize(chosen) < count) {
    int best = 0;
    float most = -1;
    for (int c = 0; c < covariance.cols(); ++c) {
      const float explained = covariance.col(c).squaredNorm() / std::max(covariance(c, c), noise);
      if (std::ranges::count(chosen, c) == 0 && explained > most) {
        best = c;
        most = explained;
      }
    }
    const Matrix column = covariance.col(best);
    covariance -= column * column.transpose() / std::max(column(best), noise);
    chosen.push_back(best);
  }
  std::ranges::sort(chosen);
  return chosen;
}

// `kept` gives the channels that stay of each tensor.
Layer with_channels(const Layer& layer, const Channels& outputs, auto kept) {
  Layer result = layer;
  result.out_channels = static_cast<int>(outputs.size());
  for (Term& term : result.terms) {
    const Term whole = term;
    const Channels& inputs = kept(term.tensor);
    term.channels = static_cast<int>(inputs.size());
    term.weights.clear();
    for (const int out : outputs) {
      for (const int in : inputs) {
        const float* taps = &whole.weights[whole.weight_index(out, in, 0)];
        term.weights.insert(term.weights.end(), taps, taps + term.taps());
      }
    }
  }
  for (auto stage : {&Layer::bias, &Layer::slope, &Layer::low, &Layer::high, &Layer::shift}) {
    if ((layer.*stage).empty()) continue;
    (result.*stage).clear();
    for (const int out : outputs) (result.*stage).push_back((layer.*stage)[out]);
  }
  result.macs_per_pixel = static_cast<int>(result.weight_count());
  return result;
}

// A label for each tensor. Those that meet pixel by pixel share one, and so keep the same channels.
std::map<int, int> tied_groups(const Graph& graph) {
  std::map<int, int> group;
  for (int tensor = moved_output; tensor < std::ssize(graph.layers); ++tensor)
    group[tensor] = tensor;
  for (int index = 0; index < std::ssize(graph.layers); ++index) {
    const Layer& layer = graph.layers[index];
    for (const auto& operand : {layer.early, layer.factor, layer.late}) {
      if (!operand || graph.channels(operand->tensor) == 1) continue;
      const int own = group.at(index), other = group.at(operand->tensor);
      for (auto& [tensor, label] : group) label = label == own ? other : label;
    }
  }
  return group;
}

// The generated picture with this number; the first few are flat. It moves as time goes back.
PicturePair generated(int number, int frames_ago) {
  if (number < flat_pictures) return {std::vector(area, (26 + 178.0F * number) / 255)};
  return dead_leaves(side, number, frames_ago * (number % 4), frames_ago * (number % 3));
}

// What the model is given for each of these pictures, after it has played the frame before.
Tensors inputs_for(const Graph& graph, int first, int count) {
  const FrameFormat format{side, side};
  const auto codes = [&](std::vector<float> values) {
    for (float& value : values) value *= 255;
    return pack(format, values);
  };
  std::vector<std::optional<LastFrame>> last(count);
  Tensors inputs{{luma_input, Matrix(count * area, 1)}};
  for (int frames_ago = graph.uses_history() ? 2 : 0; frames_ago >= 0; --frames_ago) {
    std::vector<Pixels> frames;
    for (int n = 0; n < count; ++n) {
      const std::vector<float> luma = generated(first + n, frames_ago).small;
      std::ranges::copy(luma, &inputs.at(luma_input)(n * area));
      if (!graph.uses_history()) continue;
      const MovedPictures moved = moved_pictures(format, frames.emplace_back(codes(luma)), last[n]);
      for (const auto& [tensor, values] :
           {std::pair{moved_input, moved.input}, {moved_output, moved.output}}) {
        const int channels = graph.channels(tensor);
        inputs.try_emplace(tensor, count * area, channels)
            .first->second.middleRows(n * area, area) =
            Matrix::Map(values.data(), channels, area).transpose();
      }
    }
    if (frames_ago == 0) break;
    const Matrix phases = picture_of(run(graph, inputs), graph.exits.back());
    for (int n = 0; n < count; ++n) {
      std::vector<float> picture(4UL * area);
      for (int i = 0; i < 4 * area; ++i) picture[i] = phase_at(phases, n, i);
      last[n] = {frames[n], codes(picture)};
    }
  }
  return inputs;
}

}  // namespace

struct Pruner::Samples {
  Tensors fitting, scoring;
  Matrix best;  // the original's deepest exit on the scoring pictures
  float best_error = 0;
  std::vector<Matrix> exit_sums;

  // Refits the layers after `first` to give `sums` again.
  Graph refit(Graph graph, Tensors sums, int first) const {
    for (int exit = 0; exit < graph.exit_count(); ++exit) {
      sums[graph.exits[exit].layer] = exit_sums[exit];
    }
    run(graph, fitting, [&](int index, const Matrix& seen, const Tensors& outputs) {
      Layer& layer = graph.layers[index];
      if (index <= first || std::ranges::all_of(layer.terms, is_input, &Term::tensor)) return;
      if (layer.early) sums.at(index) -= operand_of(layer, *layer.early, outputs);
      refit_layer(layer, seen, sums.at(index));
    });
    return without_unused_layers(std::move(graph));
  }
};

Pruner::Pruner(const Graph& original) {
  auto samples = std::make_unique<Samples>();
  samples->fitting = inputs_for(original, 0, fitting_pictures);
  samples->scoring = inputs_for(original, fitting_pictures, scoring_pictures);
  Matrix truth(scoring_pictures * area, 4);
  for (int n = 0; n < scoring_pictures; ++n) {
    const PicturePair pair = generated(fitting_pictures + n, 0);
    for (int i = 0; i < 4 * area; ++i) phase_at(truth, n, i) = pair.large[i];
  }
  samples->best = picture_of(run(original, samples->scoring), original.exits.back());
  samples->best_error = (samples->best - truth).squaredNorm();
  const Trace trace = run(original, samples->fitting);
  for (const Exit& exit : original.exits) samples->exit_sums.push_back(trace.sums.at(exit.layer));
  samples_ = std::move(samples);
}

Pruner::~Pruner() = default;

std::vector<double> Pruner::psnr_db(const Graph& graph) const {
  const Trace trace = run(graph, samples_->scoring);
  std::vector<double> scores;
  for (const Exit& exit : graph.exits) {
    const Matrix departure = picture_of(trace, exit) - samples_->best;
    scores.push_back(
        -10 * std::log10((samples_->best_error + departure.squaredNorm()) / departure.size()));
  }
  return scores;
}

Graph Pruner::narrowed(const Graph& graph, int channels) const {
  Trace trace = run(graph, samples_->fitting);
  const auto group = tied_groups(graph);
  Tensors covariance;
  for (const auto& [tensor, values] : trace.outputs) {
    const Matrix centred = values.rowwise() - values.colwise().mean();
    const Matrix product = centred.transpose() * centred;
    covariance.try_emplace(group.at(tensor), Matrix::Zero(values.cols(), values.cols()))
        .first->second += product / std::max(product.trace(), 1e-12F);
  }
  std::map<int, Channels> kept;
  for (const auto& [label, matrix] : covariance) {
    kept[label] = most_telling(matrix, std::min<int>(channels, matrix.cols()));
  }

  Graph result = graph;
  for (int index = 0; index < std::ssize(graph.layers); ++index) {
    const auto kept_of = [&](int tensor) -> const Channels& { return kept.at(group.at(tensor)); };
    const Channels& outputs = kept_of(index);
    result.layers[index] = with_channels(graph.layers[index], outputs, kept_of);
    trace.sums[index] = Matrix(trace.sums[index](Eigen::indexing::all, outputs));
  }
  return samples_->refit(std::move(result), std::move(trace.sums), luma_input);
}

std::optional<Graph> Pruner::shortened(const Graph& graph) const {
  Trace trace = run(graph, samples_->fitting);
  // What can stand in for a layer is its residual if it has one, and otherwise its input.
  const auto stand_in = [&](int index) {
    const Layer& layer = graph.layers[index];
    const auto& residual = layer.late ? layer.late : layer.early;
    return residual ? residual->tensor : layer.terms.front().tensor;
  };
  std::optional<int> dropped;
  float closest = 0;
  for (int index = 0; index < std::ssize(graph.layers); ++index) {
    const Layer& layer = graph.layers[index];
    if (layer.is_exit || layer.sigmoid || is_input(stand_in(index)) ||
        graph.channels(stand_in(index)) != layer.out_channels) {
      continue;
    }
    const Matrix& before = trace.outputs.at(stand_in(index));
    const Matrix& after = trace.outputs.at(index);
    const float change =
        (after - before).squaredNorm() / (after.squaredNorm() + before.squaredNorm() + 1e-12F);
    if (!dropped || change < closest) {
      dropped = index;
      closest = change;
    }
  }
  if (!dropped) return std::nullopt;

  Graph result = graph;
  for (Layer& layer : result.layers) {
    layer.change_sources(
        [&](int tensor) { return tensor == *dropped ? stand_in(tensor) : tensor; });
  }
  return samples_->refit(std::move(result), std::move(trace.sums), *dropped);
}

}  // namespace ebbscale::kernels
