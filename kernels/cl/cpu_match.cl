// What search.cl needs, with a row of the window in a vector. Its last lanes count for nothing.

typedef struct {
  uchar16 rows[WINDOW];
} Window;

INLINE void load_window(Window* window, global const uchar* picture, int corner, int pitch) {
  UNROLL for (int y = 0; y < WINDOW; ++y) window->rows[y] =
      LOAD_BYTES(picture + corner + y * pitch);
}

INLINE int difference(const Window* window, global const uchar* picture, int corner, int pitch) {
  // Neighbours are added as the two bytes of a ushort, which needs no widening.
  ushort8 sums = 0;
  UNROLL for (int y = 0; y < WINDOW; ++y) {
    const uchar16 a = window->rows[y], b = LOAD_BYTES(picture + corner + y * pitch);
    const ushort8 pairs = as_ushort8((a > b ? a : b) - (a > b ? b : a));
    sums += (pairs & (ushort)255) + (pairs >> (ushort)8);
  }
  const ushort2 two = sums.s01 + sums.s23 + sums.s45;
  return two.x + two.y;
}

INLINE float window_sum(float16 lanes) {
  const float4 four = lanes.s0123 + lanes.s4567 + lanes.s89ab;
  return four.x + four.y + (four.z + four.w);
}

#define NEXT(row) (row).s123456789abcdef0
#define AFTER_NEXT(row) (row).s23456789abcdef01

Products find_products(global const uchar* now, int corner, global const uchar* last, int place,
                       int pitch) {
  // Of the last three rows: the sum's slope, the sum smoothed, and the difference smoothed.
  float16 slope[3], level[3], change[3];
  float16 xx = 0, yy = 0, xy = 0, xt = 0, yt = 0;
  UNROLL for (int y = 0; y < WINDOW + 2; ++y) {
    const float16 a = convert_float16(LOAD_BYTES(now + corner + (y - 1) * pitch - 1));
    const float16 b = convert_float16(LOAD_BYTES(last + place + (y - 1) * pitch - 1));
    const float16 both = a + b, apart = a - b;
    slope[y % 3] = AFTER_NEXT(both) - both;
    level[y % 3] = both + 4 * NEXT(both) + AFTER_NEXT(both);
    change[y % 3] = apart + 4 * NEXT(apart) + AFTER_NEXT(apart);
    if (y < 2) continue;
    const int above = (y + 1) % 3, at = (y + 2) % 3, below = y % 3;
    const float16 dx = slope[above] + 4 * slope[at] + slope[below],
                  dy = level[below] - level[above];
    const float16 dt = change[above] + 4 * change[at] + change[below];
    xx += dx * dx;
    yy += dy * dy;
    xy += dx * dy;
    xt += dx * dt;
    yt += dy * dt;
  }
  const Products sums = {window_sum(xx), window_sum(yy), window_sum(xy), window_sum(xt),
                         window_sum(yt)};
  return sums;
}
