// 3x3 convolution from one wide tensor to another, by Winograd's F(4x4, 3x3), which needs a quarter
// of the multiplications.
//
// TILES tiles of 6x6 pixels are transformed into 36 points each. At each point they are multiplied
// by a matrix of weights, with all their sums in registers. Then they are transformed back to 4x4
// pixels. Weights are [output block][point][input channel] of float16.
//
// A work-item makes a band, from left to right. There is one for every row all the same, and the
// rest return at once: PoCL hands its threads 64 work-groups at a time, and if that were half of
// the frame, a thread that was interrupted would keep the other waiting.

#define POINTS 36
#define IN_BLOCKS BLOCKS(IN_CHANNELS)

INLINE void transform_tile(global const Vector* corner, long pitch, float16* points) {
  float16 tile[POINTS];
  UNROLL for (int y = 0; y < 6; ++y) {
    UNROLL for (int x = 0; x < 6; ++x) tile[6 * y + x] = load_vector(corner, y * pitch + x);
    into_points(tile + 6 * y, 1);
  }
  UNROLL for (int x = 0; x < 6; ++x) {
    into_points(tile + x, 6);
    UNROLL for (int y = 0; y < 6; ++y) points[6 * y + x] = tile[6 * y + x];
  }
}

typedef ulong __attribute__((may_alias)) ChannelPair;

INLINE float16 broadcast(const float* values) {
  return TOGETHER == 1 ? (float16)*values : as_float16((ulong8)(*(const ChannelPair*)values));
}

// One point of every tile.
//
// With AVX-512 a load for each multiplication is more than the core can issue. So there TOGETHER is
// 2: one load fills the even lanes with one channel and the odd lanes with the next, and serves
// twice. The second time, each lane works for its neighbour's output, and they swap at the end.
INLINE void multiply(const float16* points, global const float16* weights, float16* products) {
  float16 sums[TILES][TOGETHER];
  UNROLL for (int i = 0; i < TILES * TOGETHER; ++i) sums[i / TOGETHER][i % TOGETHER] = -0.0f;
  for (int block = 0; block < IN_BLOCKS; ++block) {
    const float* values = (const float*)(points + block * TILES * POINTS);
    UNROLL for (int in = 0; in < (IN_CHANNELS < 16 ? IN_CHANNELS : 16); in += TOGETHER) {
      UNROLL for (int t = 0; t < TILES; ++t) {
        const float16 value = broadcast(values + t * POINTS * 16 + in);
        UNROLL for (int i = 0; i < TOGETHER; ++i) {
          sums[t][i] += value * weights[block * 16 + in + i];
        }
      }
    }
  }
  UNROLL for (int t = 0; t < TILES; ++t) {
    if (TOGETHER == 2) sums[t][0] += sums[t][TOGETHER - 1].s1032547698badcfe;
    products[t * POINTS] = sums[t][0];
  }
}

kernel void run(FIRST_ROW_ID,
                CHAIN_PARAMETERS(global Vector* restrict, global const float16* restrict)) {
  const Stored stored[] = {EACH(STORED, STORED_ARGUMENT)};
  global const Vector* input = stored0;
  const Strip strip = STRIP;
  const Geometry geometry = geometry_of(width, height);
  const long pitch = geometry.pitch;
  const int band_top = ROW_ID;
  if (band_top % BAND != 0) return;
  // With one output block the products can replace the points, which halves the cache needed.
  float16 points[(IN_BLOCKS + (OUT_CHANNELS > 16)) * TILES * POINTS];
  float16* products = points + (OUT_CHANNELS > 16) * IN_BLOCKS * TILES * POINTS;

  for (int left = 0; left < width; left += 4 * TILES) {
    const int pixel = pixel_index(geometry, left, band_top);
    ROLLED for (int t = 0; t < IN_BLOCKS * TILES; ++t) {
      transform_tile(input + t / TILES * geometry.plane + pixel + t % TILES * 4 - pitch - 1, pitch,
                     points + t * POINTS);
    }

    for (int block = 0; block < BLOCKS(OUT_CHANNELS); ++block) {
      global Vector* first = output + block * geometry.plane + pixel;
      ROLLED for (int point = 0; point < POINTS; ++point) {
        // The memory bus is idle during the multiplications, so fetch the next tiles' pixels.
        for (int column = point; column < 4 * TILES; column += POINTS) {
          UNROLL for (int y = 0; y < 4; ++y) {
            PREFETCH(input + pixel + (y + 1) * pitch + 4 * TILES + 1 + column);
            PREFETCH(first + y * pitch + 4 * TILES + column);
          }
        }
        multiply(points + point, weights + (block * POINTS + point) * IN_BLOCKS * 16,
                 products + point);
      }

      const Stages stages = load_stages(0, constants, block * 16);
      ROLLED for (int t = 0; t < TILES; ++t) {
        float16 tile[POINTS];
        UNROLL for (int row = 0; row < 6; ++row) {
          UNROLL for (int i = 6 * row; i < 6 * row + 6; ++i) tile[i] = products[t * POINTS + i];
          if (row == 1) tile[7] += stages.bias;  // this point counts once in every pixel
          from_points(tile + 6 * row, 1);
        }
        UNROLL for (int column = 0; column < 4; ++column) {
          from_points(tile + column, 6);
          UNROLL for (int row = 0; row < 4; ++row) {
            const int x = left + 4 * t + column, y = band_top + row;
            store_vector(first + row * pitch + 4 * t + column,
                         finish(0, &stages, tile[6 * row + column], OPERANDS(0, WIDE_OPERAND)));
          }
        }
      }
    }
  }

  clear_outside(output, BLOCKS(OUT_CHANNELS), geometry, band_top, band_top + BAND);
}
