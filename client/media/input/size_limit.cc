#include "client/media/input/size_limit.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "client/media/libav.h"
#include "proto/limits.h"

namespace ebbscale::client {

void SizeLimit::check(std::int64_t width, std::int64_t height) const {
  const auto divided = [&](std::int64_t side) {
    return std::max<std::int64_t>(side / divisor_, 1);
  };
  if (proto::frame_size_allowed(divided(width), divided(height))) return;
  throw std::runtime_error(fmt::format(
      "{} is {}×{}, and the limit is {}×{} in either orientation; crop or shrink it", input_name_,
      width, height, proto::max_long_side * divisor_, proto::max_short_side * divisor_));
}

std::int64_t SizeLimit::decoder_pixels() const {
  constexpr std::int64_t padding = 128;  // a decoder rounds each side up to whole blocks
  return (proto::max_long_side * divisor_ + padding) * (proto::max_short_side * divisor_ + padding);
}

void SizeLimit::check_libav() const {
  const auto [width, height] = take_logged_size();
  check(width, height);
}

}  // namespace ebbscale::client
