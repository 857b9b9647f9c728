// What both kernels for layers share: Winograd's F(4, 3), and the reading of operands.

INLINE void into_points(float16* v, int stride) {
  const float16 a = v[0], b = v[stride], c = v[2 * stride], d = v[3 * stride];
  const float16 e = v[4 * stride], f = v[5 * stride];
  const float16 p = e - 4 * c, q = d - 4 * b, r = e - c, s = d - b;
  v[0] = 4 * (a - c) + r;
  v[stride] = p + q;
  v[2 * stride] = p - q;
  v[3 * stride] = r + 2 * s;
  v[4 * stride] = r - 2 * s;
  v[5 * stride] = (f - d) - 4 * s;
}

// Leaves four values in place of six.
INLINE void from_points(float16* v, int stride) {
  const float16 p = v[stride] + v[2 * stride], q = v[stride] - v[2 * stride];
  const float16 r = v[3 * stride] + v[4 * stride], s = v[3 * stride] - v[4 * stride];
  v[0] += p + r;
  v[stride] = q + 2 * s;
  v[2 * stride] = p + 4 * r;
  v[3 * stride] = q + 8 * s + v[5 * stride];
}

// 16 channels of a pixel, which may lie beyond the picture but not beyond a wide tensor.
INLINE float16 wide_operand(Tensor tensor, int channels, bool is_input, Geometry geometry,
                            int block, int x, int y) {
  if (channels == 0) return 0;
  if (channels == 1) return load_value(tensor, 1, is_input, geometry, 0, x, y);
  return load_vector(tensor, false, block * geometry.plane + pixel_index(geometry, x, y));
}

INLINE float16 narrow_operand(Tensor tensor, int channels, bool is_input, int width, int channel,
                              int run, int y) {
  if (channels == 0) return 0;
  const int index = run_index(channels, width, run, y) + (channels > 1) * channel;
  PREFETCH((global const float16*)tensor + index + 6 * channels);
  return load_vector(tensor, is_input, index);
}

#define WIDE_OPERAND(tensor, T) \
  wide_operand(tensor, T##_CHANNELS, T##_IS_INPUT, geometry, block, x, y)
#define NARROW_OPERAND(tensor, T) \
  narrow_operand(tensor, T##_CHANNELS, T##_IS_INPUT, width, channel, run, y)
