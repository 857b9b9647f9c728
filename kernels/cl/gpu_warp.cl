// A work-item moves LINE columns of a block, ROWS rows at a time. It filters each row across once,
// and slides the six taps down those rows.

typedef float4 Line;
#define LINE 4
#define ROWS 4
#define READ_SAMPLES (LINE + TAPS - 1)
#define MOVED write_only image2d_t

float16 load_samples(global const uchar* samples, int index, int max_code) {
  return (float16)(read_eight(samples, index, max_code),
                   (float8)read_sample(samples, index + 8, max_code));
}

Line filter_across(float16 row, const float* taps) {
  return taps[0] * row.s0123 + taps[1] * row.s1234 + taps[2] * row.s2345 + taps[3] * row.s3456 +
         taps[4] * row.s4567 + taps[5] * row.s5678;
}

INLINE void store_moved(MOVED input, MOVED output, int x, int y, int width, Line value,
                        const Line* phases) {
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

typedef struct {
  global const uchar* samples;
  int width, height, max_code;
} Picture;

// `rows` lines of the picture, from `pixel` + `shift`, scaled to 0..1.
INLINE void move_lines(Picture picture, int2 pixel, float2 shift, int rows, Line* lines) {
  const float2 whole = floor(shift);
  const int2 first = pixel + convert_int2(whole) - (TAPS / 2 - 1);
  float4 taps[TAPS];
  find_taps((shift - whole).xyxy, taps);
  float across[TAPS], down[TAPS];
  UNROLL for (int i = 0; i < TAPS; ++i) {
    across[i] = taps[i].x;
    down[i] = taps[i].y * (1.0f / picture.max_code);
  }
  const bool inside = first.x >= 0 && first.x + READ_SAMPLES <= picture.width;

  Line recent[TAPS];
  UNROLL for (int i = 0; i < TAPS; ++i) recent[i] = 0;
  ROLLED for (int y = 0; y < rows + TAPS - 1; ++y) {
    const int row = clamp(first.y + y, 0, picture.height - 1) * picture.width;
    UNROLL for (int i = 1; i < TAPS; ++i) recent[i - 1] = recent[i];
    if (inside) {
      recent[TAPS - 1] =
          filter_across(load_samples(picture.samples, row + first.x, picture.max_code), across);
    } else {
      float each[16] = {0};
      UNROLL for (int i = 0; i < LINE + TAPS - 1; ++i) {
        const int x = clamp(first.x + i, 0, picture.width - 1);
        each[i] = read_sample(picture.samples, row + x, picture.max_code);
      }
      recent[TAPS - 1] = filter_across(vload16(0, each), across);
    }
    if (y < TAPS - 1) continue;
    Line sum = down[0] * recent[0];
    UNROLL for (int i = 1; i < TAPS; ++i) sum += down[i] * recent[i];
    lines[y - (TAPS - 1)] = sum;
  }
}

kernel void run(FIRST_ROW_ID, WARP_PARAMETERS(MOVED)) {
  const int2 pixel = (int2)(LINE * get_global_id(0), BLOCK * (top / BLOCK + ROW_ID));
  if (pixel.x >= width || pixel.y >= top + height) return;
  const float4 block = blocks[pixel.y / BLOCK * ((width + BLOCK - 1) / BLOCK) + pixel.x / BLOCK];
  const bool matched = block.z > 0 && *votes <= 0;
  const Picture small = {matched ? last_frame : frame, width, frame_height, max_code};
  const Picture large = {last_picture, 2 * width, 2 * frame_height, max_code};

  ROLLED for (int part = 0; part < BLOCK; part += ROWS) {
    const int2 at = pixel + (int2)(0, part);
    Line input[ROWS], output[4 * ROWS];
    move_lines(small, at, matched ? block.xy : (float2)0, ROWS, input);
    if (matched) {  // as [left or right half][row of the picture]
      ROLLED for (int side = 0; side < 2; ++side) {
        move_lines(large, 2 * at + (int2)(side * LINE, 0), 2 * block.xy, 2 * ROWS,
                   output + side * 2 * ROWS);
      }
    } else {  // as [phase][row]
      ROLLED for (int phase = 0; phase < 4; ++phase) {
        move_lines(small, at, 0.5f * (float2)(phase % 2, phase / 2) - 0.25f, ROWS,
                   output + phase * ROWS);
      }
    }

    UNROLL for (int j = 0; j < ROWS; ++j) {
      const int y = at.y + j - top;
      if (y < 0 || y >= height) continue;
      Line phases[4];
      UNROLL for (int phase = 0; phase < 4; ++phase) {
        const Line left = output[2 * j + phase / 2], right = output[2 * ROWS + 2 * j + phase / 2];
        phases[phase] = !matched    ? output[phase * ROWS + j]
                        : phase % 2 ? (Line)(left.odd, right.odd)
                                    : (Line)(left.even, right.even);
      }
      store_moved(moved_input, moved_output, at.x, y, width, input[j], phases);
    }
  }
}
