// Grey pictures, resized as super-resolution papers do it, so that figures can be compared.
#pragma once

#include <string>

namespace ebbscale::client {

// An 8-bit grey picture.
struct Luma {
  int width = 0;
  int height = 0;
  std::string pixels;  // row by row, as the daemon's messages have them

  int at(int x, int y) const { return static_cast<unsigned char>(pixels[y * width + x]); }
};

// The top left of `picture`.
Luma crop(const Luma& picture, int width, int height);

// MATLAB's imresize: bicubic with a = -0.5 and mirrored edges, antialiased when it shrinks.
Luma resize_bicubic(const Luma& picture, int width, int height);

}  // namespace ebbscale::client
