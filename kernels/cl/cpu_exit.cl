// An exit: convolution to four channels, pixel shuffle and rounding to codes.
//
// Four outputs would leave three quarters of a vector empty, so a vector of sums is 4 outputs by 4
// inputs, added up at the end. Eight neighbours stay in registers, and make 16 samples in each of
// two rows. Weights are [row][group of 4 inputs][column] of float16, each [output][input].

#define NEIGHBOURS 8
#define GROUPS ((IN_CHANNELS + 3) / 4)
#define UNROLL_BY_4 _Pragma("unroll 4")

// Adds up each output's four lanes, for four pixels, as [output][pixel].
INLINE float16 add_lanes(const float16* sums) {
  float16 pairs[2];
  UNROLL for (int i = 0; i < 2; ++i) {
    const float16 a = sums[2 * i], b = sums[2 * i + 1];
    pairs[i] = (float16)(a.s014589cd, b.s014589cd).s08192a3b4c5d6e7f +
               (float16)(a.s2367abef, b.s2367abef).s08192a3b4c5d6e7f;
  }
  return (float16)(pairs[0].s014589cd, pairs[1].s014589cd).s018923ab45cd67ef +
         (float16)(pairs[0].s2367abef, pairs[1].s2367abef).s018923ab45cd67ef;
}

// Four pixels' sums to their finished values, as [output][pixel].
INLINE float16 finish_pixels(const Stages* stages, const float16* sums,
                             global const float* residual, Geometry geometry, int pixel) {
  const float16 residuals = RESIDUAL_IS_INPUT
                                ? repeat4(*(global const LooseFloat4*)(residual + pixel))
                                : (float16)(read_residual(residual, geometry, 0, pixel).s0123,
                                            read_residual(residual, geometry, 0, pixel + 1).s0123,
                                            read_residual(residual, geometry, 0, pixel + 2).s0123,
                                            read_residual(residual, geometry, 0, pixel + 3).s0123)
                                      .s048c159d26ae37bf;
  return finish(stages, add_lanes(sums) + stages->bias, residuals);
}

kernel void run(global const Source* restrict input, global const float* restrict residual,
                global uchar* restrict picture, global const float16* restrict weights,
                global const float* restrict constants, STRIP_PARAMETERS) {
  const Strip strip = STRIP;
  const Geometry geometry = geometry_of(width, height);
  const Stages stages = load_stages(constants, 0);
  const int band_top = get_global_id(1);
  if (band_top % BAND != 0) return;
  if (EDGE_PADDING) input += geometry.plane;

  for (int x = 0; x < width; x += NEIGHBOURS) {
    for (int y = max(band_top, keep_first); y < min(band_top + BAND, keep_end); ++y) {
      const int pixel = pixel_index(geometry, x, y);
      float16 sums[NEIGHBOURS];
      UNROLL for (int p = 0; p < NEIGHBOURS; ++p) {
        sums[p] = 0;
        PREFETCH((global const Pixel*)input + pixel + geometry.pitch + 4 * NEIGHBOURS + p);
      }

      global const float16* weight = weights;
      ROLLED for (int row = -SIDE / 2; row <= SIDE / 2; ++row) {
        UNROLL_BY_4 for (int group = 0; group < GROUPS; ++group, weight += SIDE) {
          const long first = group / 4 * geometry.plane + pixel + row * geometry.pitch - SIDE / 2;
          global const Source* at = input + first * PIXEL_ELEMENTS + group % 4 * 4;
          UNROLL for (int column = 0; column < NEIGHBOURS + SIDE - 1; ++column) {
            const float16 values = repeat4(load_four_sources(at + column * PIXEL_ELEMENTS));
            UNROLL for (int p = 0; p < NEIGHBOURS; ++p) {
              if (column >= p && column - p < SIDE) sums[p] += values * weight[column - p];
            }
          }
        }
      }

      const float16 left = finish_pixels(&stages, sums, residual, geometry, pixel);
      const float16 right = finish_pixels(&stages, sums + 4, residual, geometry, pixel + 4);
      const int index = picture_index(strip, x, y), count = 2 * (width - x);
      write_samples(picture, index, max_code,
                    (float16)(left.s04152637, right.s04152637) * (float)max_code, count);
      write_samples(picture, index + 2 * width, max_code,
                    (float16)(left.s8c9daebf, right.s8c9daebf) * (float)max_code, count);
    }
  }
}
