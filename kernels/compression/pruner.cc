#include "kernels/compression/pruner.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <map>

#include "kernels/compression/dead_leaves.h"
#include "kernels/graph/fusion.h"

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

// A column for each weight of an output channel, and one of ones for its bias.
Matrix windows(const Layer& layer, const Matrix& input) {
  const int taps = layer.side * layer.side;
  Matrix result = Matrix::Ones(input.rows(), layer.in_channels * taps + 1);
  for (int column = 0; column + 1 < result.cols(); ++column) {
    const int dx = column % layer.side - layer.radius();
    const int dy = column % taps / layer.side - layer.radius();
    for (int row = 0; row < input.rows(); row += side) {
      const int y = row % area / side, near_y = std::clamp(y + dy, 0, side - 1);
      const float* source = input.col(column / taps).data() + row + (near_y - y) * side;
      for (int x = 0; x < side; ++x) {
        const int near_x = std::clamp(x + dx, 0, side - 1);
        const bool seen = layer.edge_padding || (near_x == x + dx && near_y == y + dy);
        result(row + x, column) = seen ? source[near_x] : 0;
      }
    }
  }
  return result;
}

Matrix coefficients(const Layer& layer) {
  const auto weights = static_cast<Eigen::Index>(layer.weight_index(1, 0, 0));
  Matrix result = Matrix::Zero(weights + 1, layer.out_channels);
  result.topRows(weights) = Matrix::Map(layer.weights.data(), weights, layer.out_channels);
  if (!layer.bias.empty()) result.row(weights) = as_row(layer.bias);
  return result;
}

// Adds `sign` times the layer's residual, if it has one at that stage.
void add_residual(Matrix& values, const Layer& layer, const Tensors& tensors, bool late,
                  float sign = 1) {
  if (!layer.residual || layer.residual->after_activation != late) return;
  const Matrix& other = tensors.at(layer.residual->tensor);
  for (int c = 0; c < values.cols(); ++c) {
    values.col(c) += sign * layer.residual->gain * other.col(c % other.cols());
  }
}

Matrix activated(Matrix values, const Layer& layer, const Tensors& tensors) {
  for (int c = 0; c < values.cols(); ++c) {
    for (float& value : values.col(c)) {
      if (!layer.slope.empty() && value < 0) value *= layer.slope[c];
      if (!layer.low.empty()) value = std::min(std::max(value, layer.low[c]), layer.high[c]);
      if (!layer.shift.empty()) value += layer.shift[c];
    }
  }
  add_residual(values, layer, tensors, true);
  return values;
}

struct Trace {
  Tensors sums;  // before the activation
  Tensors outputs;
};

// Runs the graph. `adjust` sees each layer, and its windows, just before that.
Trace run(const Graph& graph, const Matrix& luma, auto adjust) {
  Trace trace{{}, {{model_input, luma}}};
  for (int index = 0; index < std::ssize(graph.layers); ++index) {
    const Layer& layer = graph.layers[index];
    const Matrix seen = windows(layer, trace.outputs.at(layer.input));
    adjust(index, seen, trace.outputs);
    Matrix& sums = trace.sums[index] = seen * coefficients(layer);
    add_residual(sums, layer, trace.outputs, false);
    trace.outputs[index] = activated(sums, layer, trace.outputs);
  }
  return trace;
}

Trace run(const Graph& graph, const Matrix& luma) {
  return run(graph, luma, [](auto&&...) {});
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
  const Matrix fitted = present + gram.ldlt().solve(pull).cast<float>();
  Matrix::Map(layer.weights.data(), weights, layer.out_channels) = fitted.topRows(weights);
  layer.bias.assign(fitted.row(weights).begin(), fitted.row(weights).end());
  layer.macs_per_pixel = static_cast<int>(layer.weights.size());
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

Layer with_channels(const Layer& layer, const Channels& inputs, const Channels& outputs) {
  Layer result = layer;
  result.in_channels = static_cast<int>(inputs.size());
  result.out_channels = static_cast<int>(outputs.size());
  result.weights.clear();
  for (const int out : outputs) {
    for (const int in : inputs) {
      const float* taps = &layer.weights[layer.weight_index(out, in, 0)];
      result.weights.insert(result.weights.end(), taps, taps + layer.side * layer.side);
    }
  }
  for (auto stage : {&Layer::bias, &Layer::slope, &Layer::low, &Layer::high, &Layer::shift}) {
    if ((layer.*stage).empty()) continue;
    (result.*stage).clear();
    for (const int out : outputs) (result.*stage).push_back((layer.*stage)[out]);
  }
  result.macs_per_pixel = static_cast<int>(result.weights.size());
  return result;
}

// A label for each tensor. Those that are added together share one, and so keep the same channels.
std::map<int, int> tied_groups(const Graph& graph) {
  std::map<int, int> group{{model_input, model_input}};
  for (int index = 0; index < std::ssize(graph.layers); ++index) {
    const auto& residual = graph.layers[index].residual;
    const bool tied = residual && graph.channels(residual->tensor) > 1;
    group[index] = tied ? group.at(residual->tensor) : index;
  }
  return group;
}

}  // namespace

struct Pruner::Samples {
  Matrix fitting{fitting_pictures * area, 1}, scoring{scoring_pictures * area, 1};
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
      if (index <= first || layer.input == model_input) return;
      add_residual(sums.at(index), layer, outputs, false, -1);
      refit_layer(layer, seen, sums.at(index));
    });
    return without_unused_layers(std::move(graph));
  }
};

Pruner::Pruner(const Graph& original) {
  auto samples = std::make_unique<Samples>();
  for (int n = 0; n < fitting_pictures; ++n) {
    const auto luma =
        n < flat_pictures ? std::vector(area, 0.1F + 0.7F * n) : dead_leaves(side, n).small;
    std::ranges::copy(luma, &samples->fitting(n * area));
  }
  Matrix truth(scoring_pictures * area, 4);
  for (int n = 0; n < scoring_pictures; ++n) {
    const PicturePair pair = dead_leaves(side, fitting_pictures + n);
    std::ranges::copy(pair.small, &samples->scoring(n * area));
    for (int i = 0; i < 4 * area; ++i) {
      const int x = i % (2 * side), y = i / (2 * side);
      truth(n * area + y / 2 * side + x / 2, y % 2 * 2 + x % 2) = pair.large[i];
    }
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
    const Layer& layer = graph.layers[index];
    const Channels& outputs = kept.at(group.at(index));
    result.layers[index] = with_channels(layer, kept.at(group.at(layer.input)), outputs);
    trace.sums[index] = Matrix(trace.sums[index](Eigen::indexing::all, outputs));
  }
  return samples_->refit(std::move(result), std::move(trace.sums), model_input);
}

std::optional<Graph> Pruner::shortened(const Graph& graph) const {
  Trace trace = run(graph, samples_->fitting);
  // What can stand in for a layer is its residual if it has one, and otherwise its input.
  const auto stand_in = [&](int index) { return graph.layers[index].sources().back(); };
  std::optional<int> dropped;
  float closest = 0;
  for (int index = 0; index < std::ssize(graph.layers); ++index) {
    if (graph.layers[index].is_exit || graph.channels(stand_in(index)) != graph.channels(index))
      continue;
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
    if (layer.input == *dropped) layer.input = stand_in(*dropped);
    if (layer.residual && layer.residual->tensor == *dropped)
      layer.residual->tensor = stand_in(*dropped);
  }
  return samples_->refit(std::move(result), std::move(trace.sums), *dropped);
}

}  // namespace ebbscale::kernels
