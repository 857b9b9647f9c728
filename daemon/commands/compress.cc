#include <spdlog/fmt/fmt.h>

#include "daemon/commands/commands.h"
#include "kernels/onnx/loader.h"
#include "kernels/onnx/writer.h"
#include "kernels/system/stamped_file.h"
#include "proto/settings.h"

namespace ebbscale::daemon {
namespace {

namespace fs = std::filesystem;

void require_free(const CompressOptions& options) {
  const fs::path output = fs::absolute(options.output);
  if (!fs::is_directory(output.parent_path())) {
    throw std::runtime_error("there is no folder " + output.parent_path().string());
  }
  if (!fs::exists(output)) return;
  if (fs::equivalent(options.input, output)) {
    throw std::runtime_error(options.output + " is the input; name another file");
  }
  if (!options.overwrite) throw std::runtime_error(options.output + " exists; -y replaces it");
}

// Checked by loading it, since a model can grow past a limit in being written out.
std::string file_for(const kernels::Compressed& result, const CompressOptions& options) {
  const fs::path folder = fs::absolute(options.output).parent_path();
  std::vector<std::string> forms{to_onnx(result.graph)};
  if (!result.changed) forms.push_back(kernels::read_model_file(options.input));
  std::string obstacle;
  for (std::string& bytes : forms) {
    try {
      kernels::from_onnx(bytes, folder);
      return std::move(bytes);
    } catch (const std::runtime_error& error) {
      obstacle = error.what();
    }
  }
  throw std::runtime_error("the result would not load, so it is not written: " + obstacle);
}

std::string json_of(const kernels::Cost& cost) {
  return fmt::format(R"({{"median_ms":{},"macs_per_pixel":{},"memory_mb":{}}})", cost.median_ms,
                     cost.macs_per_pixel, cost.memory_mb);
}

void print_row(std::string_view label, const kernels::Graph& graph, const kernels::Cost& cost) {
  fmt::print("{:<7}{:8.1f} ms{:8} MACs a pixel{:8.1f} MB   {}\n", label, cost.median_ms,
             cost.macs_per_pixel, cost.memory_mb, shape_text(graph));
}

}  // namespace

void compress(const Config& config, const CompressOptions& options) {
  const kernels::Qos& qos = options.qos;
  proto::require_frame_size(qos.width, qos.height);
  if (!qos.deadline_ms && !qos.memory_mb) {
    throw std::invalid_argument("say what the model must meet: --deadline-ms, --memory-mb or both");
  }
  const kernels::Graph original = kernels::load_onnx(options.input);
  require_free(options);
  kernels::Runtime runtime(config.kernels);
  const kernels::Compressed result = kernels::compress(runtime, original, qos);
  kernels::replace_file(options.output, file_for(result, options));

  if (options.json) {
    fmt::print(R"({{"before":{},"after":{},"loss_db":{},"exits":{}}})"
               "\n",
               json_of(result.before), json_of(result.after), result.loss_db,
               result.graph.exit_count());
    return;
  }
  print_row("before", original, result.before);
  print_row("after", result.graph, result.after);
  fmt::print("{:.2f} dB lost on generated pictures; `ebbscale eval` scores it on your own\n",
             result.loss_db);
}

}  // namespace ebbscale::daemon
