// What search.cl needs, for a GPU: every load is an aligned word of four pixels, and a row at any
// other place is shifted together from two of them. Pitches are multiples of four.

#define DOWN_CANDIDATES
#define WORDS (WINDOW / 4)

typedef struct {
  uint words[WINDOW][WORDS];
} Window;

// The four pixels that begin `bytes` into `low`.
uint shifted(uint low, uint high, int bytes) {
  return low >> 8 * bytes | high << 8 << (24 - 8 * bytes);
}

INLINE void load_row(uint* row, global const uchar* picture, int first) {
  global const uint* words = (global const uint*)picture + first / 4;
  UNROLL for (int i = 0; i < WORDS; ++i) row[i] = shifted(words[i], words[i + 1], first % 4);
}

INLINE void load_window(Window* window, global const uchar* picture, int corner, int pitch) {
  UNROLL for (int y = 0; y < WINDOW; ++y) load_row(window->words[y], picture, corner + y * pitch);
}

INLINE int difference(const Window* window, global const uchar* picture, int corner, int pitch) {
  ushort4 sums = 0;
  UNROLL for (int y = 0; y < WINDOW; ++y) {
    uint row[WORDS];
    load_row(row, picture, corner + y * pitch);
    UNROLL for (int i = 0; i < WORDS; ++i) {
      sums += convert_ushort4(abs_diff(as_uchar4(row[i]), as_uchar4(window->words[y][i])));
    }
  }
  return sums.x + sums.y + sums.z + sums.w;
}

// Six pixels, and two more.
float8 load_six(global const uchar* picture, int first) {
  global const uint* words = (global const uint*)picture + first / 4;
  const uint2 row =
      (uint2)(shifted(words[0], words[1], first % 4), shifted(words[1], words[2], first % 4));
  return convert_float8(as_uchar8(row));
}

// Down four columns at a time, so that few rows are held.
Products find_products(global const uchar* now, int corner, global const uchar* last, int place,
                       int pitch) {
  Products sums = {0, 0, 0, 0, 0};
  ROLLED for (int x = -1; x < WINDOW - 1; x += 4) {
    // Of the two rows before: the sum's slope, the sum smoothed, and the difference smoothed.
    float8 slopes = 0, levels = 0, changes = 0;
    ROLLED for (int y = -1; y <= WINDOW; ++y) {
      const float8 a = load_six(now, corner + y * pitch + x),
                   b = load_six(last, place + y * pitch + x);
      const float8 both = a + b, apart = a - b;
      const float4 slope = both.s2345 - both.lo, level = both.lo + 4 * both.s1234 + both.s2345;
      const float4 change = apart.lo + 4 * apart.s1234 + apart.s2345;
      if (y >= 1) {
        const float4 dx = slopes.lo + 4 * slopes.hi + slope, dy = level - levels.lo;
        const float4 dt = changes.lo + 4 * changes.hi + change;
        sums.xx += dot(dx, dx);
        sums.yy += dot(dy, dy);
        sums.xy += dot(dx, dy);
        sums.xt += dot(dx, dt);
        sums.yt += dot(dy, dt);
      }
      slopes = (float8)(slopes.hi, slope);
      levels = (float8)(levels.hi, level);
      changes = (float8)(changes.hi, change);
    }
  }
  return sums;
}
