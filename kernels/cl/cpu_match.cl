// What search.cl needs, in integers, with one or two rows of the window in a vector. A row's last
// lanes count for nothing.

#define DOWN_CANDIDATES UNROLL

typedef struct {
  uint8 row_pairs[WINDOW / 2];
} Window;

INLINE uint8 load_row_pair(global const uchar* first, int pitch) {
  return (uint8)(as_uint4(LOAD_BYTES(first)), as_uint4(LOAD_BYTES(first + pitch))) &
         (uint8)(~0u, ~0u, ~0u, 0, ~0u, ~0u, ~0u, 0);
}

INLINE void load_window(Window* window, global const uchar* picture, int corner, int pitch) {
  UNROLL for (int i = 0; i < WINDOW / 2; ++i) {
    window->row_pairs[i] = load_row_pair(picture + (corner + 2 * i * pitch), pitch);
  }
}

// AVX2 has an instruction for each of these, which the compiler does not find by itself.
#ifdef __AVX2__
typedef char __attribute__((vector_size(32))) Bytes;

// The lanes add up to the sum of the absolute differences of the 32 bytes.
INLINE ushort16 byte_differences(uint8 a, uint8 b) {
  return as_ushort16(
      __builtin_ia32_psadbw256(__builtin_astype(a, Bytes), __builtin_astype(b, Bytes)));
}

INLINE int add_lanes(ushort16 sums) {
  const ulong2 two = as_ulong4(sums).lo + as_ulong4(sums).hi;
  return two.x + two.y;
}

INLINE int8 pair_products(short16 a, short16 b) { return __builtin_ia32_pmaddwd256(a, b); }
#else
INLINE ushort16 byte_differences(uint8 a, uint8 b) {
  return convert_ushort16(abs_diff(as_uchar16(a.lo), as_uchar16(b.lo))) +
         convert_ushort16(abs_diff(as_uchar16(a.hi), as_uchar16(b.hi)));
}

INLINE int add_lanes(ushort16 sums) {
  const ushort4 four = sums.s0123 + sums.s4567 + sums.s89ab;
  return four.x + four.y + four.z + four.w;
}

INLINE int8 pair_products(short16 a, short16 b) {
  const int16 each = convert_int16(a) * convert_int16(b);
  return each.even + each.odd;
}
#endif

INLINE int difference(const Window* window, global const uchar* picture, int corner, int pitch) {
  ushort16 sums = 0;
  UNROLL for (int i = 0; i < WINDOW / 2; ++i) {
    sums += byte_differences(window->row_pairs[i],
                             load_row_pair(picture + (corner + 2 * i * pitch), pitch));
  }
  return add_lanes(sums);
}

// A lane holds two columns' products, which fit in an int. The whole window's might not.
INLINE float window_sum(int8 lanes) {
  const float8 each = convert_float8(lanes);
  const float2 two = each.s01 + each.s23 + each.s45;
  return two.x + two.y;
}

#define SMOOTHED(a, b, c) ((a) + (short)4 * (b) + (c))

INLINE Products find_products(global const uchar* now, int corner, global const uchar* last,
                              int place, int pitch) {
  // Of the last three rows: the sum's slope, the sum smoothed, and the difference smoothed.
  short16 slope[3], level[3], change[3];
  int8 xx = 0, yy = 0, xy = 0, xt = 0, yt = 0;
  UNROLL for (int y = 0; y < WINDOW + 2; ++y) {
    short16 a[3], b[3];
    UNROLL for (int i = 0; i < 3; ++i) {
      a[i] = convert_short16(LOAD_BYTES(now + corner + (y - 1) * pitch + i - 1));
      b[i] = convert_short16(LOAD_BYTES(last + place + (y - 1) * pitch + i - 1));
    }
    const short16 smooth_a = SMOOTHED(a[0], a[1], a[2]), smooth_b = SMOOTHED(b[0], b[1], b[2]);
    slope[y % 3] = a[2] + b[2] - a[0] - b[0];
    level[y % 3] = smooth_a + smooth_b;
    change[y % 3] = smooth_a - smooth_b;
    if (y < 2) continue;
    const int above = (y + 1) % 3, at = (y + 2) % 3, below = y % 3;
    const short16 dx = SMOOTHED(slope[above], slope[at], slope[below]);
    const short16 dy = level[below] - level[above];
    const short16 dt = SMOOTHED(change[above], change[at], change[below]);
    xx += pair_products(dx, dx);
    yy += pair_products(dy, dy);
    xy += pair_products(dx, dy);
    xt += pair_products(dx, dt);
    yt += pair_products(dy, dt);
  }
  const Products sums = {window_sum(xx), window_sum(yy), window_sum(xy), window_sum(xt),
                         window_sum(yt)};
  return sums;
}
