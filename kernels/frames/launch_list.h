// The kernels that take a frame to an exit, as data. A list serves every frame of a stream.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/frames/memory_plan.h"
#include "kernels/network/network.h"

namespace ebbscale::kernels {

// Memory that can differ from one frame to the next. The arena's slots follow on from the last.
enum class Place { frame, picture, last_frame, last_picture, pyramids, blocks, votes, first_slot };

// Stands for 1 if the frame has one before it, and for 0 otherwise.
struct HasHistory {
  bool operator==(const HasHistory&) const = default;
};

struct Launch {
  using Argument = std::variant<Place, HasHistory, cl_mem, int, std::array<float, 4>>;

  std::string label;
  const Kernel* kernel = nullptr;
  Tile extent;
  std::vector<Argument> arguments;  // what it reads, what it writes, and its sizes
  double macs =
      0;  // as the kernel does them, which for some layers is more than the model asks for
  std::optional<int> chain;  // of the network's

  bool does_the_same_as(const Launch& other) const {
    return kernel == other.kernel && arguments == other.arguments;
  }
};

std::vector<Launch> list_launches(const Network& network, const FrameFormat& format,
                                  const std::vector<Strip>& strips, int exit);

// What Place::pyramids, blocks and votes must hold.
std::vector<std::size_t> motion_bytes(const FrameFormat& format);

// Such as "conv 3x3 16>16", "exit 4+1>4" for a layer of several terms, or "exit 8>4, 6 layers".
std::string chain_label(const Graph& graph, const Chain& chain);

}  // namespace ebbscale::kernels
