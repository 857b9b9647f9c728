// A work-item moves a row of blocks. A block is filtered across and then down, with one of its rows
// in a vector. The last picture's even and odd columns are kept apart, and so are the phases.

#define LEAD (TAPS / 2 - 1)  // samples before the one that a filter is at
#define MOST_ROWS (2 * BLOCK + TAPS - 1)

typedef struct {
  global const uchar* samples;
  int width, height, max_code;
} Picture;

// Lane i of `columns[k]` is sample step * i + k, from `at`.
INLINE void load_columns(global const uchar* at, bool deep, int step, float8* columns) {
  UNROLL for (int k = 0; k <= TAPS; k += step) {
    if (step == 1) {
      columns[k] = deep ? convert_float8(*(global const LooseUshort8*)(at + 2 * k))
                        : convert_float8(*(global const LooseUchar8*)(at + k));
      continue;
    }
    const uint8 pairs = deep ? *(global const LooseUint8*)(at + 2 * k)
                             : convert_uint8(*(global const LooseUshort8*)(at + k));
    columns[k] = convert_float8(as_int8(pairs & (deep ? 0xffff : 0xff)));
    columns[k + 1] = convert_float8(as_int8(pairs >> (deep ? 16 : 8)));
  }
}

// The same, for a row that the picture's edge cuts.
INLINE void gather_columns(Picture picture, int row, int x, int step, float8* columns) {
  float each[2][2 * BLOCK];
  ROLLED for (int i = 0; i < step * BLOCK + TAPS; ++i) {
    const int column = clamp(x + i, 0, picture.width - 1);
    each[i % step][i / step] = read_sample(picture.samples, row + column, picture.max_code);
  }
  UNROLL for (int k = 0; k <= TAPS; ++k) columns[k] = *(LooseFloat8*)(each[k % step] + k / step);
}

// Each phase's filter begins one sample after the last one's, and has its own lane of the taps.
typedef struct {
  int phases, step;  // `step` samples lie between two of the block's pixels
  int lanes[2];
} Filter;

INLINE float8 apply_taps(const float8* values, const float4* taps, int lane) {
  float8 sum = -0.0f;
  UNROLL for (int i = 0; i < TAPS; ++i) sum += ((const float*)(taps + i))[lane] * values[i];
  return sum;
}

INLINE void filter_across(Picture picture, int2 first, Filter filter, const float4* taps,
                          float8 lines[2][MOST_ROWS]) {
  const int rows = filter.step * (BLOCK - 1) + filter.phases + TAPS - 1;
#define EACH_ROW(LOAD)                                                          \
  ROLLED for (int y = 0; y < rows; ++y) {                                       \
    const int row = clamp(first.y + y, 0, picture.height - 1) * picture.width;  \
    float8 columns[TAPS + 2];                                                   \
    LOAD;                                                                       \
    UNROLL for (int phase = 0; phase < filter.phases; ++phase) {                \
      lines[phase][y] = apply_taps(columns + phase, taps, filter.lanes[phase]); \
    }                                                                           \
  }
#define LOAD_INSIDE(deep)                                               \
  global const uchar* at = picture.samples + (row + first.x << (deep)); \
  PREFETCH(at + 128); /* for the blocks to the right */                 \
  load_columns(at, deep, filter.step, columns)

  if (first.x < 0 || first.x + filter.step * BLOCK + TAPS > picture.width) {
    EACH_ROW(gather_columns(picture, row, first.x, filter.step, columns))
  } else if (picture.max_code > 255) {
    EACH_ROW(LOAD_INSIDE(true))
  } else {
    EACH_ROW(LOAD_INSIDE(false))
  }
}

// Writes each phase to a channel of the tensor, as far as the block lies in the strip.
INLINE void filter_down(float8 lines[2][MOST_ROWS], Filter filter, const float4* taps,
                        global float* tensor, int2 pixel, Strip strip) {
  const int channels = filter.phases * filter.phases, top = pixel.y - strip.top;
  const int first = max(-top, 0), end = min(BLOCK, strip.height - top);
  global float* at =
      tensor + 16L * run_index(channels, strip.width, pixel.x / 16, top + first) + pixel.x % 16;
  ROLLED for (int y = first; y < end; ++y, at += 16 * run_index(channels, strip.width, 0, 1)) {
    UNROLL for (int c = 0; c < channels; ++c) {
      PREFETCH(at + 16 * (c + 2 * channels));
      *(global float8*)(at + 16 * c) =
          apply_taps(lines[c % 2] + filter.step * y + c / 2, taps, filter.lanes[c / 2]);
    }
  }
}

kernel void run(FIRST_ROW_ID, WARP_PARAMETERS(global float*)) {
  const Strip strip = STRIP;
  const int block_row = top / BLOCK + ROW_ID;
  const bool is_cut = *votes > 0;
  blocks += block_row * ((width + BLOCK - 1) / BLOCK);
  float8 lines[2][MOST_ROWS];

  for (int2 pixel = (int2)(0, BLOCK * block_row); pixel.x < width; pixel.x += BLOCK, ++blocks) {
    const bool matched = blocks->z > 0 && !is_cut;
    // Across and down for the input. Then the same for the output; or, with no history, its phases.
    const float4 shifts =
        matched ? (float4)(blocks->xy, 2 * blocks->xy) : (float4)(0, 0, -0.25f, 0.25f);
    const float4 floors = floor(shifts);
    const int4 whole = convert_int4(floors);
    float4 taps[TAPS], scaled[TAPS];
    find_taps(shifts - floors, taps);
    UNROLL for (int i = 0; i < TAPS; ++i) scaled[i] = taps[i] * (1.0f / max_code);

    const Picture small = {matched ? last_frame : frame, width, frame_height, max_code};
    filter_across(small, pixel + whole.xy - LEAD, (Filter){1, 1, {0}}, taps, lines);
    filter_down(lines, (Filter){1, 1, {1}}, scaled, moved_input, pixel, strip);
    if (matched) {
      const Picture large = {last_picture, 2 * width, 2 * frame_height, max_code};
      filter_across(large, 2 * pixel + whole.zw - LEAD, (Filter){2, 2, {2, 2}}, taps, lines);
      filter_down(lines, (Filter){2, 2, {3, 3}}, scaled, moved_output, pixel, strip);
    } else {
      const Filter doubling = {2, 1, {2, 3}};
      filter_across(small, pixel - 1 - LEAD, doubling, taps, lines);
      filter_down(lines, doubling, scaled, moved_output, pixel, strip);
    }
  }
}
