// A family is a set of kernels that agree on how tensors lie in memory. It describes its kernels;
// network.h builds and runs them.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/graph/chain.h"
#include "kernels/opencl/device.h"

namespace ebbscale::kernels {

// `fine` is for streams of more than 8 bits, which half floats would band.
enum class Precision { normal, fine };

// The memory that one tensor needs. A buffer is `columns` bytes by one row.
struct Storage {
  enum Kind { buffer, half_image, float_image };
  Kind kind = buffer;
  std::size_t columns = 0;
  std::size_t rows = 0;

  std::size_t bytes() const { return columns * rows * std::array{1, 8, 16}[kind]; }
};

// What one work-item makes.
struct Tile {
  static constexpr int all = 1 << 20;
  int columns = 1;
  int rows = 1;
  int channels = 1;
};

using WorkGroup = std::array<std::size_t, 2>;

struct Recipe {
  std::vector<std::string_view> files;  // of cl/, in order
  std::string options;
  std::string tables;  // macros that go before the files
  Tile tile;
  int halo = 0;  // the pixels on each side of a work-group's tiles that its neighbours make too
  std::vector<float> weights, constants;
  bool half_weights = false;
  std::size_t weight_image_rows = 0;  // 0 puts them in a buffer
  double image_reads_per_pixel = 0;
};

class Family {
 public:
  virtual ~Family() = default;

  virtual std::string name() const = 0;
  // Also tells a family from its form in float.
  virtual std::string label() const { return name(); }
  virtual Recipe chroma() const = 0;
  // The three steps from the last frame to the moved pictures; see cl/motion.cl.
  virtual Recipe pyramid() const = 0;
  virtual Recipe search() const = 0;
  virtual Recipe warp(Precision precision) const = 0;
  // Whether one kernel can, and should, compute this chain of several layers.
  virtual bool fuses(const Graph&, const Chain&) const { return false; }
  std::vector<Chain> chains(const Graph& graph) const;
  // `tile` is below tile_count().
  virtual Recipe chain(const Graph& graph, const Chain& chain, Precision precision,
                       int tile) const = 0;
  virtual Storage storage(const Graph& graph, int tensor, int width, int height,
                          Precision precision) const = 0;

  // The variants that are worth timing. The first of each is the default.
  virtual int tile_count() const { return 1; }
  virtual std::vector<WorkGroup> work_groups() const = 0;

  // How far above and below a pixel the rows lie that can change any bit of it.
  virtual int rows_reached(const Term& term) const { return term.radius(); }
  virtual bool depends_on_precision(const Graph&) const { return false; }
};

inline constexpr std::array<std::string_view, 4> family_names{"auto", "cpu", "gpu", "plain"};

// "auto" is `gpu` on a GPU and `cpu` elsewhere.
std::unique_ptr<Family> make_family(std::string_view name, const DeviceInfo& device);

std::unique_ptr<Family> make_plain_family();
std::unique_ptr<Family> make_cpu_family(const DeviceInfo& device);
std::unique_ptr<Family> make_gpu_family(const DeviceInfo& device);
std::unique_ptr<Family> make_float_family(std::shared_ptr<const Family> base);

// " -DNAME=value"
std::string define(std::string_view name, int value);
// The constants of frames/motion_rules.h, for cl/motion.cl.
std::string motion_options();

constexpr int divide_up(int count, int step) { return (count + step - 1) / step; }
constexpr int round_up(int count, int step) { return divide_up(count, step) * step; }

}  // namespace ebbscale::kernels
