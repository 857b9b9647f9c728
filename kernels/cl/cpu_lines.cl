// What vector_warp.cl needs: a work-item makes a whole block.

typedef float8 Line;
#define LINE 8
#define ROWS BLOCK
#define READ_SAMPLES 16
#define MOVED global float*

INLINE float16 load_samples(global const uchar* samples, int index, int max_code) {
  PREFETCH(samples + (max_code > 255 ? 2 * index : index) + 128);  // for the blocks to the right
  return read_samples(samples, index, max_code);
}

INLINE Line filter_across(float16 row, const float* taps) {
  return taps[0] * row.lo + taps[1] * row.s12345678 + taps[2] * row.s23456789 +
         (taps[3] * row.s3456789a + taps[4] * row.s456789ab + taps[5] * row.s56789abc);
}

INLINE void store_moved(MOVED input, MOVED output, int x, int y, int width, Line value,
                        const Line* phases) {
  PREFETCH(input + 16 * run_index(1, width, x / 16 + 2, y));
  UNROLL for (int i = 0; i < 2; ++i)
      PREFETCH(output + 16 * run_index(4, width, x / 16 + 2, y) + 4 * (x % 16) + 16 * i);
  *(global Line*)(input + 16 * run_index(1, width, x / 16, y) + x % 16) = value;
  UNROLL for (int phase = 0; phase < 4; ++phase) {
    *(global Line*)(output + 16 * (run_index(4, width, x / 16, y) + phase) + x % 16) =
        phases[phase];
  }
}
