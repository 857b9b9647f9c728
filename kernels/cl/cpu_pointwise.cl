// 1x1 convolution from one wide tensor to another. TILES pixels by 16 outputs of sums stay in
// registers. Weights are [output block][input channel] of float16. A work-item makes one row.

#define IN_BLOCKS BLOCKS(IN_CHANNELS)
#define AHEAD (4 * TILES)  // pixels

kernel void run(FIRST_ROW_ID,
                CHAIN_PARAMETERS(global Vector* restrict, global const float16* restrict)) {
  const Stored stored[] = {EACH(STORED, STORED_ARGUMENT)};
  global const Vector* input = stored0;
  const Strip strip = STRIP;
  const Geometry geometry = geometry_of(width, height);
  const int y = ROW_ID;

  for (int left = 0; left < width; left += TILES) {
    const int pixel = pixel_index(geometry, left, y);
#if HALF_STORAGE
    float16 pixels[IN_BLOCKS * TILES];
    ROLLED for (int i = 0; i < IN_BLOCKS * TILES; ++i) {
      pixels[i] = load_vector(input, i / TILES * geometry.plane + pixel + i % TILES);
    }
#define VALUES(in_block) ((const float*)(pixels + (in_block)*TILES))
#else
#define VALUES(in_block) ((global const float*)(input + (in_block)*geometry.plane + pixel))
#endif
    ROLLED for (int block = 0; block < BLOCKS(OUT_CHANNELS); ++block) {
      global Vector* first = output + block * geometry.plane + pixel;
      const Stages stages = load_stages(0, constants, block * 16);
      float16 sums[TILES];
      UNROLL for (int t = 0; t < TILES; ++t) {
        PREFETCH(first + AHEAD + t);
        sums[t] = stages.bias;
      }
      ROLLED for (int in_block = 0; in_block < IN_BLOCKS; ++in_block) {
        if (in_block % BLOCKS(OUT_CHANNELS) == block) {
          UNROLL for (int t = 0; t < TILES; ++t) {
            PREFETCH(input + in_block * geometry.plane + pixel + AHEAD + t);
          }
        }
        _Pragma("unroll 2") for (int in = 0; in < 16; ++in) {
          const float16 weight = weights[(block * IN_BLOCKS + in_block) * 16 + in];
          UNROLL for (int t = 0; t < TILES; ++t) sums[t] += VALUES(in_block)[16 * t + in] * weight;
        }
      }
      UNROLL for (int t = 0; t < TILES; ++t) {
        const int x = left + t;
        store_vector(first + t, finish(0, &stages, sums[t], OPERANDS(0, WIDE_OPERAND)));
      }
    }
  }
  clear_outside(output, BLOCKS(OUT_CHANNELS), geometry, y, y + 1);
}
