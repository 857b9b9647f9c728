// How near an upscaled picture is to its original.
#pragma once

#include "client/quality/luma.h"

namespace ebbscale::client {

inline constexpr int ssim_window = 11;

struct Fidelity {
  double psnr_db = 0;
  double ssim = 0;  // NaN if no window fits within the borders

  // Adds `one`'s share to a mean over `count`.
  void add_share(const Fidelity& one, std::size_t count) {
    psnr_db += one.psnr_db / count;
    ssim += one.ssim / count;
  }
};

struct Metric {
  int border = 0;              // pixels left out at each edge
  double highest_psnr_db = 0;  // so that a mean stays finite

  // SSIM is Wang, Bovik, Sheikh and Simoncelli's, with its Gaussian window at every pixel.
  Fidelity compare(const Luma& a, const Luma& b) const;
};

}  // namespace ebbscale::client
