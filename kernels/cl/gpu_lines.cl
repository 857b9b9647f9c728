// What vector_warp.cl needs: a work-item makes half of a block.

typedef float4 Line;
#define LINE 4
#define ROWS 4
#define READ_SAMPLES (LINE + TAPS - 1)
#define MOVED write_only image2d_t

float16 load_samples(global const uchar* samples, int index, int max_code) {
  const float8 eight = max_code > 255
                           ? convert_float8(vload8(0, (global const ushort*)samples + index))
                           : convert_float8(vload8(0, samples + index));
  return (float16)(eight, (float8)read_sample(samples, index + 8, max_code));
}

Line filter_across(float16 row, const float* taps) {
  return taps[0] * row.s0123 + taps[1] * row.s1234 + taps[2] * row.s2345 + taps[3] * row.s3456 +
         taps[4] * row.s4567 + taps[5] * row.s5678;
}

__attribute__((always_inline)) void store_moved(MOVED input, MOVED output, int x, int y, int width,
                                                Line value, const Line* phases) {
#define STORE(i, lane)                                                                       \
  if (x + i < width) {                                                                       \
    write_texel(input, (int2)(x + i, y), to_value((float4)(value.lane, 0, 0, 0)));           \
    write_texel(                                                                             \
        output, (int2)(x + i, y),                                                            \
        to_value((float4)(phases[0].lane, phases[1].lane, phases[2].lane, phases[3].lane))); \
  }
  STORE(0, x)
  STORE(1, y)
  STORE(2, z)
  STORE(3, w)
}
