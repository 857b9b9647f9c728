// Bicubic chroma. A work-item makes the two rows that one source row becomes, a stretch at a time:
// first down the columns into two private lines, then along those.

#define STRETCH 512
#define LEAD 16  // samples filtered on each side of a stretch

INLINE float16 read_clamped(global const uchar* source, int row_start, int x, int width, int step,
                            int max_code) {
  if (x >= 0 && x + 16 <= width) return read_samples(source, row_start + x, max_code);
  float each[16];
  for (int i = 0; i < 16; ++i) {
    each[i] = read_sample(source, row_start + column_inside(x + i, width, step), max_code);
  }
  return vload16(0, each);
}

INLINE float16 weigh(const float16* values, float4 taps) {
  return values[0] * taps.x + values[1] * taps.y + values[2] * taps.z + values[3] * taps.w;
}

kernel void run(FIRST_ROW_ID, CHROMA_PARAMETERS) {
  const int y = ROW_ID, plane = get_global_id(2);
  float16 lines[2][(STRETCH + 2 * LEAD) / 16];

  for (int start = 0; start < width; start += STRETCH) {
    const int length = min(STRETCH, width - start);
    for (int x = -LEAD; x < length + 2 * step; x += 16) {
      float16 column[5];
      UNROLL for (int i = 0; i < 5; ++i) {
        const int row = plane * height + clamp(y + i - 2, 0, height - 1);
        column[i] =
            read_clamped(source, source_start + row * width, start + x, width, step, max_code);
      }
      lines[0][(x + LEAD) / 16] = weigh(column, even_rows);
      lines[1][(x + LEAD) / 16] = weigh(column + 1, odd_rows);
    }

    for (int below = 0; below < 2 && 2 * y + below < out_height; ++below) {
      const int row_start = picture_start + (plane * out_height + 2 * y + below) * out_width;
      for (int x = 0; x < length; x += 16) {
        float16 row[5];
        UNROLL for (int i = 0; i < 5; ++i) {
          row[i] = *(const LooseFloat16*)((const float*)lines[below] + LEAD + x + (i - 2) * step);
        }
        const float16 even = weigh(row, even_columns), odd = weigh(row + 1, odd_columns);
        UNROLL for (int part = 0; part < 2; ++part) {
          const float16 both = part ? (float16)(even.hi, odd.hi) : (float16)(even.lo, odd.lo);
          const int out_x = 2 * (start + x) + 16 * part;
          write_samples(picture, row_start + out_x, max_code,
                        step == 1 ? both.s08192a3b4c5d6e7f : both.s018923ab45cd67ef,
                        out_width - out_x);
        }
      }
    }
  }
}
