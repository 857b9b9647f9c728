// Bicubic chroma. A work-item makes the two rows that one source row becomes, a stretch at a time:
// first down the columns into two private lines, then along those.

#define STRETCH 512
#define LEAD 4  // samples filtered on each side of a stretch

INLINE float16 weigh(const float16* values, float4 taps) {
  return values[0] * taps.x + values[1] * taps.y + values[2] * taps.z + values[3] * taps.w;
}

// A line holds the stretch from its LEAD on, as far as it lies in the row. This adds the rest.
INLINE void repeat_edges(float* line, int start, int length, int width, int step) {
  UNROLL for (int i = 0; i < LEAD; ++i) {
    if (start == 0) line[i - LEAD] = line[column_inside(i - LEAD, width, step)];
    line[length + i] = line[column_inside(start + length + i, width, step) - start];
  }
}

kernel void run(FIRST_ROW_ID, CHROMA_PARAMETERS) {
  const int y = ROW_ID, plane = get_global_id(2);
  int rows[5];
  UNROLL for (int i = 0; i < 5; ++i) {
    rows[i] = source_start + (plane * height + clamp(y + i - 2, 0, height - 1)) * width;
  }
  float16 memory[2][STRETCH / 16 + 2];
  float* const lines[] = {(float*)memory[0] + 16, (float*)memory[1] + 16};

  for (int start = 0; start < width; start += STRETCH) {
    const int length = min(STRETCH, width - start), end = min(length + LEAD, width - start);
    for (int next = start == 0 ? 0 : -16; next < end; next += 16) {
      const int x = min(next, width - start - 16);  // the last vector overlaps the one before
      float16 column[5];
      if (width >= 16) {
        UNROLL for (int i = 0; i < 5; ++i) {
          column[i] = read_samples(source, rows[i] + start + x, max_code);
        }
      } else {
        float16 each[5];
        ROLLED for (int i = 0; i < 5 * 16; ++i) {
          ((float*)each)[i] = read_sample(source, rows[i / 16] + max(x + i % 16, 0), max_code);
        }
        UNROLL for (int i = 0; i < 5; ++i) column[i] = each[i];
      }
      *(LooseFloat16*)(lines[0] + x) = weigh(column, even_rows);
      *(LooseFloat16*)(lines[1] + x) = weigh(column + 1, odd_rows);
    }

    for (int below = 0; below < 2 && 2 * y + below < out_height; ++below) {
      repeat_edges(lines[below], start, length, width, step);
      const int row_start = picture_start + (plane * out_height + 2 * y + below) * out_width;
      for (int x = 0; x < length; x += 16) {
        float16 row[5];
        UNROLL for (int i = 0; i < 5; ++i) {
          row[i] = *(const LooseFloat16*)(lines[below] + x + (i - 2) * step);
        }
        const int out_x = 2 * (start + x);
        write_in_turns(picture, row_start + out_x, max_code, weigh(row, even_columns),
                       weigh(row + 1, odd_columns), step, out_width - out_x);
      }
    }
  }
}
