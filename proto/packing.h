// Lossless packing of a luma plane, for a slow link: a gradient predictor and bit packing.
//
// Each frame stands alone. A sample has B bits: 8, or 16 (little-endian) at every greater depth.
// The first byte is the method:
//
//   0       Stored. The plane's bytes follow, and nothing else.
//   1 + S   Coded, with S < B. Every sample's low S bits are zero, as in P010, and are left out:
//           p = sample >> S.
//
// Coded samples become residuals, with p = 0 above and to the left of the plane:
//
//   r = p(x, y) - p(x - 1, y) - p(x, y - 1) + p(x - 1, y - 1), wrapped to a signed B-bit number
//   z = 2r if r >= 0, else -2r - 1
//
// A group is 8 numbers of W bits, written as W bytes: bit i of byte j is bit j of number i.
//
// A strip is two rows of residuals, from the top. It is cut into blocks of 4 columns, and widened
// to a multiple of 16 blocks. Residuals outside the plane are written as 0, and ignored when read.
// The strips follow one another, and nothing follows the last. Each has:
//
//   modes    A mode for each block, from the left, in groups with W = 3 if B is 8, else 4.
//   blocks   A group for each block: the upper row's 4 values of z, then the lower row's. W is the
//            block's mode, except that the largest mode (7 or 15) means W = B.
//
// A writer may choose any method and any modes that hold its values. A reader keeps the low B bits
// of p << S.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "proto/format.h"

namespace ebbscale::proto {

// In both, `luma` is plane 0 with unpadded rows, and another size throws std::invalid_argument.
// Another process may write to it meanwhile, which spoils only the pixels.

// Replaces `packed`, with at most one byte more than `luma` has.
void pack_luma(const FrameFormat& format, std::span<const std::uint8_t> luma, std::string& packed);

// Throws std::invalid_argument if `packed` is malformed, and may have written some rows by then.
void unpack_luma(const FrameFormat& format, std::string_view packed, std::span<std::uint8_t> luma);

}  // namespace ebbscale::proto
