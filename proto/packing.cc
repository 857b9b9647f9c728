// Each step is a loop over a whole strip, which compilers vectorise. The one step that they cannot
// is a copy for each block: every group is made at full width, and the next overwrites its zeros.
#include "proto/packing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace ebbscale::proto {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int stored = 0, coded = 1;
constexpr std::size_t group_size = 8, block_columns = 4, block_multiple = 16;

using Words [[gnu::vector_size(16)]] = std::uint64_t;

[[noreturn]] void refuse(const char* fault) {
  throw std::invalid_argument(std::string("the packed luma ") + fault);
}

void check_size(const FrameFormat& format, std::span<const std::uint8_t> luma) {
  if (luma.size() == format.plane(0).bytes()) return;
  throw std::invalid_argument("the luma plane has " + std::to_string(luma.size()) +
                              " bytes, but its format needs " +
                              std::to_string(format.plane(0).bytes()));
}

template <typename T>
T load(const void* array, std::size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(array) + index * sizeof value, sizeof value);
  return value;
}

template <typename T>
void store(void* array, std::size_t index, T value) {
  std::memcpy(static_cast<char*>(array) + index * sizeof value, &value, sizeof value);
}

// Swaps bit i of byte j with bit j of byte i in each 8 bytes, which turns 8 numbers into their
// group, and back.
void transpose_bits(std::span<std::uint8_t> bytes) {
  for (std::size_t i = 0; i < bytes.size() / sizeof(Words); ++i) {
    auto word = load<Words>(bytes.data(), i);
    const auto exchange = [&](std::uint64_t lower, int distance) {
      const Words differing = (word ^ word >> distance) & lower;
      word ^= differing ^ differing << distance;
    };
    exchange(0x00aa00aa00aa00aa, 7);
    exchange(0x0000cccc0000cccc, 14);
    exchange(0x00000000f0f0f0f0, 28);
    store(bytes.data(), i, word);
  }
}

// The residuals of two rows, and their written form.
template <typename Sample>
class Strip {
 public:
  static constexpr int bits = 8 * sizeof(Sample);

  explicit Strip(int width)
      : blocks_(((width - 1) / block_columns / block_multiple + 1) * block_multiple),
        z_(blocks_ * group_size),
        split_z_(bits > 8 ? 2 * z_.size() : 0),
        modes_(blocks_),
        groups_(blocks_ * bits),
        written_(mode_bytes() + groups_.size() + bits) {}

  std::span<Sample> row(int index) { return std::span(z_).subspan(index * columns(), columns()); }

  // The result lasts until the next call.
  std::string_view write() {
    gather_blocks();
    choose_modes();
    transpose_bits(groups_);
    char* next = written_.data() + mode_bytes();
    const std::uint8_t* group = groups_.data();
    const std::size_t layer = layer_bytes();
#pragma GCC unroll 4
    for (const std::uint8_t mode : modes_) {
      for (std::size_t byte = 0; byte < sizeof(Sample); ++byte) {
        store(next, byte, load<std::uint64_t>(group + byte * layer, 0));
      }
      group += group_size;
      next += widths[mode];
    }
    transpose_bits(modes_);
    for (std::size_t i = 0; i < blocks_ / group_size; ++i) {
      std::memcpy(&written_[i * mode_bits], &modes_[i * group_size], mode_bits);
    }
    return {written_.data(), next};
  }

  // Takes the strip off the front of `bytes`.
  void read(std::string_view& bytes) {
    if (bytes.size() < mode_bytes()) refuse("is cut short");
    std::ranges::fill(modes_, 0);
    for (std::size_t i = 0; i < blocks_ / group_size; ++i) {
      std::memcpy(&modes_[i * group_size], &bytes[i * mode_bits], mode_bits);
    }
    bytes.remove_prefix(mode_bytes());
    transpose_bits(modes_);

    // Near the end, read from a copy that has room for the longest strip.
    const char* first = bytes.data();
    if (bytes.size() < written_.size()) {
      std::ranges::copy(bytes, written_.begin());
      first = written_.data();
    }
    const char* next = first;
    std::uint8_t* group = groups_.data();
    const std::size_t layer = layer_bytes();
#pragma GCC unroll 4
    for (const std::uint8_t mode : modes_) {
      for (std::size_t byte = 0; byte < sizeof(Sample); ++byte) {
        store(group + byte * layer, 0, load<std::uint64_t>(next, byte) & masks[mode][byte]);
      }
      group += group_size;
      next += widths[mode];
    }
    if (next - first > std::ssize(bytes)) refuse("is cut short");
    bytes.remove_prefix(next - first);
    transpose_bits(groups_);
    scatter_blocks();
  }

 private:
  static constexpr int mode_bits = bits == 8 ? 3 : 4, mode_count = 1 << mode_bits;
  using BlockRow = std::uint32_t;  // a byte for each of its columns

  static constexpr auto widths = [] {
    std::array<std::uint8_t, mode_count> each{};
    std::iota(each.begin(), each.end(), 0);
    each.back() = bits;
    return each;
  }();
  // For each mode, ones in the bytes that its group has.
  static constexpr auto masks = [] {
    std::array<std::array<std::uint64_t, sizeof(Sample)>, mode_count> each{};
    for (int mode = 0; mode < mode_count; ++mode) {
      for (int i = 0; i < widths[mode]; ++i) each[mode][i / 8] |= std::uint64_t{0xff} << i % 8 * 8;
    }
    return each;
  }();

  std::size_t columns() const { return blocks_ * block_columns; }
  std::size_t layer_bytes() const { return blocks_ * group_size; }
  std::size_t mode_bytes() const { return blocks_ / group_size * mode_bits; }

  std::uint8_t* byte_rows() {
    return bits > 8 ? split_z_.data() : reinterpret_cast<std::uint8_t*>(z_.data());
  }

  // The OR of a block's bytes in one layer.
  static std::uint8_t bits_used(const std::uint8_t* layer, std::size_t block) {
    BlockRow all = load<BlockRow>(layer, 2 * block) | load<BlockRow>(layer, 2 * block + 1);
    all |= all >> 16;
    return all | all >> 8;
  }

  // std::bit_width does not vectorise.
  static std::uint8_t width_of(std::uint8_t value) {
    std::uint8_t width = 0;
    for (int bit = 0; bit < 8; ++bit) width += value >= 1 << bit;
    return width;
  }

  void choose_modes() {
    const std::uint8_t* groups = groups_.data();
    std::uint8_t* modes = modes_.data();
    const std::size_t blocks = blocks_, layer = layer_bytes();
    for (std::size_t i = 0; i < blocks; ++i) {
      const std::uint8_t low = bits_used(groups, i),
                         high = bits > 8 ? bits_used(groups + layer, i) : 0;
      const std::uint8_t width = width_of(high != 0 ? 0xff : low) + width_of(high);
      modes[i] = std::min<std::uint8_t>(width, mode_count - 1);
    }
  }

  // From rows of samples to layers of blocks.
  void gather_blocks() {
    const Sample* z = z_.data();
    std::uint8_t* rows = byte_rows();
    const std::size_t blocks = blocks_, layer = layer_bytes();
    if constexpr (bits > 8) {
      for (std::size_t i = 0; i < layer; ++i) {
        rows[i] = z[i];
        rows[layer + i] = z[i] >> 8;
      }
    }
    for (std::size_t start = 0; start < groups_.size(); start += layer) {
      std::uint8_t* groups = &groups_[start];
      for (std::size_t i = 0; i < blocks; ++i) {
        store(groups, 2 * i, load<BlockRow>(rows + start, i));
        store(groups, 2 * i + 1, load<BlockRow>(rows + start, blocks + i));
      }
    }
  }

  void scatter_blocks() {
    Sample* z = z_.data();
    std::uint8_t* rows = byte_rows();
    const std::size_t blocks = blocks_, layer = layer_bytes();
    for (std::size_t start = 0; start < groups_.size(); start += layer) {
      const std::uint8_t* groups = &groups_[start];
      for (std::size_t i = 0; i < blocks; ++i) {
        store(rows + start, i, load<BlockRow>(groups, 2 * i));
        store(rows + start, blocks + i, load<BlockRow>(groups, 2 * i + 1));
      }
    }
    if constexpr (bits > 8) {
      for (std::size_t i = 0; i < layer; ++i) z[i] = rows[i] | rows[layer + i] << 8;
    }
  }

  std::size_t blocks_;
  std::vector<Sample> z_;
  std::vector<std::uint8_t> split_z_;  // the low bytes of wide samples, then the high bytes
  std::vector<std::uint8_t> modes_;
  std::vector<std::uint8_t> groups_;  // a layer for the low bytes of z, and one for any high bytes
  std::vector<char> written_;
};

// How many low bits are zero in every sample. Only wide samples are worth the search.
template <typename Sample>
int unused_bits(std::span<const std::uint8_t> luma) {
  if (sizeof(Sample) == 1) return 0;
  Sample used = 1U << (Strip<Sample>::bits - 1);
  for (std::size_t i = 0; i < luma.size() / sizeof(Sample); ++i)
    used |= load<Sample>(luma.data(), i);
  return std::countr_zero(used);
}

// Both rows have the sample to the left of the plane at index 0.
template <typename Sample>
void find_residuals(const Sample* above, const Sample* row, int width, Sample* z) {
  for (int x = 0; x < width; ++x) {
    const Sample r = row[x + 1] - row[x] - above[x + 1] + above[x];
    z[x] = static_cast<Sample>(r + r) ^ (static_cast<std::make_signed_t<Sample>>(r) < 0 ? ~0 : 0);
  }
}

// Turns the row above into this row: row[x] += r[0] + ... + r[x]. No compiler vectorises a running
// sum, so it is made by doubling steps, within each word and then across words.
template <typename Sample>
void add_residuals(std::span<const Sample> z, Sample* row) {
  using Vector [[gnu::vector_size(16)]] = Sample;
  constexpr int bits = Strip<Sample>::bits;
  Vector carry{};
  for (std::size_t i = 0; i < z.size_bytes() / sizeof(Vector); ++i) {
    auto sums = load<Vector>(z.data(), i);
    sums = sums >> 1 ^ -(sums & 1);
    for (int step = bits; step < 64; step *= 2) {
      sums += std::bit_cast<Vector>(std::bit_cast<Words>(sums) << step);
    }
    Words totals = std::bit_cast<Words>(sums) >> (64 - bits);
    for (int step = bits; step < 64; step *= 2) totals |= totals << step;
    sums += std::bit_cast<Vector>(Words{0, totals[0]}) + carry;
    carry += std::bit_cast<Vector>(totals) + std::bit_cast<Vector>(Words{totals[1], totals[0]});
    store(row, i, load<Vector>(row, i) + sums);
  }
}

// Gives up, and returns false, once storing would be smaller. Reads each row of `luma` into a copy.
template <typename Sample>
bool write_plane(const FrameFormat& format, std::span<const std::uint8_t> luma,
                 std::string& packed) {
  const int width = format.width, shift = unused_bits<Sample>(luma);
  const std::size_t row_bytes = format.plane(0).row_bytes;
  std::vector<Sample> above(1 + width), row(1 + width);
  Strip<Sample> strip(width);

  packed.assign(1, static_cast<char>(coded + shift));
  for (int top = 0; top < format.height; top += 2) {
    if (top + 1 == format.height) std::ranges::fill(strip.row(1), 0);
    for (int y = top; y < std::min(top + 2, format.height); ++y) {
      std::memcpy(&row[1], &luma[y * row_bytes], row_bytes);
      if (shift > 0) {  // the mask lets the compiler shift in 16-bit lanes
        for (Sample& sample : row) sample >>= shift & 15;
      }
      find_residuals(above.data(), row.data(), width, strip.row(y - top).data());
      above.swap(row);
    }
    const std::string_view bytes = strip.write();
    if (packed.size() + bytes.size() > luma.size()) return false;
    packed += bytes;
  }
  return true;
}

// Never reads `luma`.
template <typename Sample>
void read_plane(const FrameFormat& format, int shift, std::string_view bytes,
                std::span<std::uint8_t> luma) {
  if (shift >= Strip<Sample>::bits) refuse("has an unknown method");
  const int width = format.width;
  const std::size_t row_bytes = format.plane(0).row_bytes;
  Strip<Sample> strip(width);
  std::vector<Sample> row(strip.row(0).size());

  for (int y = 0; y < format.height; ++y) {
    if (y % 2 == 0) strip.read(bytes);
    const std::span<Sample> z = strip.row(y % 2);
    add_residuals<Sample>(z, row.data());
    if (shift > 0) {
      for (int x = 0; x < width; ++x) z[x] = row[x] << (shift & 15);
    }
    std::memcpy(&luma[y * row_bytes], shift > 0 ? z.data() : row.data(), row_bytes);
  }
  if (!bytes.empty()) refuse("goes on after its last row");
}

}  // namespace

void pack_luma(const FrameFormat& format, std::span<const std::uint8_t> luma, std::string& packed) {
  check_size(format, luma);
  packed.clear();
  packed.reserve(1 + luma.size());
  const bool wide = format.sample_bytes() > 1;
  if ((wide ? write_plane<std::uint16_t> : write_plane<std::uint8_t>)(format, luma, packed)) return;
  packed.assign(1, stored);
  packed.append(reinterpret_cast<const char*>(luma.data()), luma.size());
}

void unpack_luma(const FrameFormat& format, std::string_view packed, std::span<std::uint8_t> luma) {
  check_size(format, luma);
  if (packed.empty()) refuse("is empty");
  const int method = static_cast<std::uint8_t>(packed[0]);
  packed.remove_prefix(1);
  if (method == stored) {
    if (packed.size() != luma.size()) refuse("is stored, but not of the plane's size");
    std::memcpy(luma.data(), packed.data(), packed.size());
    return;
  }
  const bool wide = format.sample_bytes() > 1;
  (wide ? read_plane<std::uint16_t> : read_plane<std::uint8_t>)(format, method - coded, packed,
                                                                luma);
}

}  // namespace ebbscale::proto
