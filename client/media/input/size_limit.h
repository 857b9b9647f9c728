#pragma once

#include <cstdint>
#include <string>

namespace ebbscale::client {

// The daemon's limit on a frame's size, for an input that is first divided by `divisor`.
class SizeLimit {
 public:
  SizeLimit(std::string input_name, int divisor)
      : input_name_(std::move(input_name)), divisor_(divisor) {}

  // Throws for a size that is over the limit. One that is not yet known is zero, and passes.
  void check(std::int64_t width, std::int64_t height) const;
  // For a decoder's max_pixels, so that it takes no memory for a frame that is far over the limit.
  std::int64_t decoder_pixels() const;
  // Throws if libav has met a size over the limit on this thread since the last call.
  void check_libav() const;

 private:
  std::string input_name_;
  int divisor_;
};

}  // namespace ebbscale::client
