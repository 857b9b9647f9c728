// run_reference IN.onnx OUT.onnx WIDTH HEIGHT: loads a model and saves it again, and doubles the
// grey picture on stdin at each exit, on the CPU. It lets a test try hundreds of graphs with no
// compiling.
#include <fstream>
#include <iostream>

#include "kernels/onnx/loader.h"
#include "kernels/onnx/writer.h"
#include "kernels/reference/reference.h"

int main(int argc, char** argv) try {
  namespace kernels = ebbscale::kernels;
  const std::vector<std::string> words(argv, argv + argc);
  const kernels::Graph graph = kernels::load_onnx(words.at(1));
  std::ofstream(words.at(2), std::ios::binary) << to_onnx(graph);
  const kernels::FrameFormat format{std::stoi(words.at(3)), std::stoi(words.at(4))};
  const kernels::Pixels pixels(std::istreambuf_iterator<char>(std::cin), {});
  for (int exit = 1; exit <= graph.exit_count(); ++exit) {
    for (const auto sample : reference_upscale(graph, exit, format, pixels)) std::cout << sample;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
