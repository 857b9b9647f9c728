// Bicubic chroma. A work-item turns four source samples into 8x2, filtering down the columns of a
// 12x5 window and then along it. Away from the edges it reads and writes whole vectors.

float4 read_four(global const uchar* source, int row_start, int x, int width, int step,
                 int max_code) {
  if (x >= 0 && x + 4 <= width) {
    return max_code > 255 ? convert_float4(vload4(0, (global const ushort*)source + row_start + x))
                          : convert_float4(vload4(0, source + row_start + x));
  }
#define INSIDE(i) read_sample(source, row_start + column_inside(x + i, width, step), max_code)
  return (float4)(INSIDE(0), INSIDE(1), INSIDE(2), INSIDE(3));
}

float4 weigh(const float4* values, float4 taps) {
  return values[0] * taps.x + values[1] * taps.y + values[2] * taps.z + values[3] * taps.w;
}

// Writes the first `count` of 8 codes.
void write_eight(global uchar* picture, int index, int max_code, float8 codes, int count) {
  if (count >= 8) {
    const int8 rounded = NEAREST_CODE(int8, codes, max_code);
    if (max_code > 255) {
      vstore8(convert_ushort8(rounded), 0, (global ushort*)picture + index);
    } else {
      vstore8(convert_uchar8(rounded), 0, picture + index);
    }
  } else {
    for (int i = 0; i < count; ++i, codes = codes.s12345670) {
      write_sample(picture, index + i, max_code, codes.s0);
    }
  }
}

kernel void run(FIRST_ROW_ID, CHROMA_PARAMETERS) {
  const int x = get_global_id(0) * 4, y = ROW_ID, plane = get_global_id(2);
  if (x >= width || y >= height) return;

  float4 lines[2][3];
  UNROLL for (int part = 0; part < 3; ++part) {
    float4 column[5];
    UNROLL for (int i = 0; i < 5; ++i) {
      const int row = plane * height + clamp(y + i - 2, 0, height - 1);
      column[i] =
          read_four(source, source_start + row * width, x + 4 * (part - 1), width, step, max_code);
    }
    lines[0][part] = weigh(column, even_rows);
    lines[1][part] = weigh(column + 1, odd_rows);
  }

  UNROLL for (int below = 0; below < 2; ++below) {
    if (2 * y + below >= out_height) continue;
    const float8 left = (float8)(lines[below][0], lines[below][1]);
    const float8 right = (float8)(lines[below][1], lines[below][2]);
    const float4 row[5] = {step == 1 ? left.s2345 : left.s0123, step == 1 ? left.s3456 : left.s2345,
                           left.hi, step == 1 ? right.s1234 : right.s2345,
                           step == 1 ? right.s2345 : right.s4567};
    const float8 both = (float8)(weigh(row, even_columns), weigh(row + 1, odd_columns));
    write_eight(picture, picture_start + (plane * out_height + 2 * y + below) * out_width + 2 * x,
                max_code, step == 1 ? both.s04152637 : both.s01452367, out_width - 2 * x);
  }
}
