// Any layer, with 16 neighbouring pixels in a vector, so that its cost follows its channels.
//
// A band is made a stretch of RUNS runs at a time. Each term's rows are first copied into private
// lines, with their padding, whatever the tensor's layout. A 3x3 term's six rows then become the
// six points of Winograd's F(4, 3), which halves its multiplications. GROUP outputs by RUNS runs of
// sums stay in registers. Weights are [group][term][row or point][input channel][column][output].

#define RUNS 3
#define LINE (RUNS + 2)  // with a run on either side, of which only the near half is right
#define ROWS_READ(side) (BAND + (side)-1)
#define LINES(T) (T##_CHANNELS * ROWS_READ(T##_SIDE) * LINE)
// The outputs that are finished together.
#define TOGETHER_OUT (IS_WIDE(OUT_CHANNELS) ? 16 : (OUT_CHANNELS + GROUP - 1) / GROUP * GROUP)

INLINE void transpose(float16* v) {
  UNROLL for (int round = 0; round < 4; ++round) {
    float16 zipped[16];
    UNROLL for (int i = 0; i < 8; ++i) {
      zipped[2 * i] = (float16)(v[i].lo, v[i + 8].lo).s08192a3b4c5d6e7f;
      zipped[2 * i + 1] = (float16)(v[i].hi, v[i + 8].hi).s08192a3b4c5d6e7f;
    }
    UNROLL for (int i = 0; i < 16; ++i) v[i] = zipped[i];
  }
}

// Part RUNS of a stretch is its two sides in one: the 8 columns after it, then the 8 before it.
INLINE int column_of(int left, int part, int lane) {
  return left + lane + (part == RUNS && lane >= 8 ? -16 : 16 * part);
}

// Its border, and all else beyond the picture, is zero already.
INLINE void copy_wide_row(Tensor tensor, int channels, Geometry geometry, int left, int y,
                          float16* lines, int stride) {
  ROLLED for (int block = 0; block < BLOCKS(channels); ++block) {
    ROLLED for (int part = 0; part <= RUNS; ++part) {
      float16 v[16];
      UNROLL for (int lane = 0; lane < 16; ++lane) {
        const int x = column_of(left, part, lane);
        const int inside = x < -1 ? -1 : x < geometry.width ? x : geometry.width;
        const int pixel = block * geometry.plane + pixel_index(geometry, inside, y);
        v[lane] = load_vector(tensor, false, pixel);
      }
      transpose(v);
      UNROLL for (int c = 0; c < 16; ++c) {
        if (16 * block + c < channels) lines[(16 * block + c) * stride + 1 + part] = v[c];
      }
    }
  }
}

INLINE void copy_narrow_row(Tensor tensor, int channels, bool is_input, bool edge_padding,
                            Geometry geometry, int left, int y, float16* lines, int stride) {
  const int width = geometry.width, row = clamp(y, 0, geometry.height - 1);
  const bool blank = row != y && !edge_padding;
  const bool at_edge = blank || left == 0 || left + 16 * RUNS + 8 > width;
  int starts[LINE];
  UNROLL for (int i = 0; i < LINE; ++i) {
    starts[i] = run_index(channels, width, clamp(left / 16 - 1 + i, 0, (width - 1) / 16), row);
  }
  ROLLED for (int c = 0; c < channels; ++c, lines += stride) {
    UNROLL for (int part = 0; part <= RUNS; ++part) {
      float16 v = load_vector(tensor, is_input, starts[1 + part] + c);
      if (part == RUNS) v.hi = load_vector(tensor, is_input, starts[0] + c).hi;
      lines[1 + part] = v;
    }
    if (!at_edge) continue;
    const float first = edge_padding ? load_value(tensor, channels, true, geometry, c, 0, row) : 0;
    const float last =
        edge_padding ? load_value(tensor, channels, true, geometry, c, width, row) : 0;
    UNROLL for (int part = 0; part <= RUNS; ++part) {
      const int16 x = (int16)((int8)column_of(left, part, 0), (int8)column_of(left, part, 8) - 8) +
                      (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
      const float16 v = x < 0 ? (float16)first : x < width ? lines[1 + part] : (float16)last;
      lines[1 + part] = blank ? (float16)0 : v;
    }
  }
}

// Lines are [channel][row][LINE].
INLINE void make_lines(Tensor tensor, int channels, bool is_input, int side, bool edge_padding,
                       Geometry geometry, int left, int band_top, float16* lines) {
  if (channels == 0) return;
  const int stride = ROWS_READ(side) * LINE;
  ROLLED for (int row = 0; row < ROWS_READ(side); ++row) {
    const int y = band_top + row - side / 2;
    if (IS_WIDE(channels)) {
      copy_wide_row(tensor, channels, geometry, left, y, lines + row * LINE, stride);
    } else {
      copy_narrow_row(tensor, channels, is_input, edge_padding, geometry, left, y,
                      lines + row * LINE, stride);
    }
  }
  ROLLED for (int c = 0; c < channels; ++c, lines += stride) {
    if (side == 3) {
      UNROLL for (int part = 0; part <= RUNS; ++part) into_points(lines + 1 + part, LINE);
    }
    UNROLL for (int row = 0; row < ROWS_READ(side); ++row) lines[row * LINE] =
        lines[row * LINE + 1 + RUNS];
  }
}

#define EACH_SUM UNROLL for (int o = 0; o < GROUP; ++o) UNROLL for (int r = 0; r < RUNS; ++r)

// Where a tensor's rows lie in memory, a stretch further on. The memory bus is idle during the
// multiplications, so they are fetched a little at a time in there.
typedef struct {
  global const char* first;
  long row_bytes;
  int vector_bytes;
  int fetched;  // vectors of each row
} Ahead;

INLINE Ahead ahead_of(Tensor tensor, int channels, bool is_input, Geometry geometry, int left,
                      int y) {
  const int bytes = IN_HALF(is_input) ? 32 : 64, run = left / 16 + RUNS + 1, width = geometry.width;
  const long index =
      IS_WIDE(channels) ? pixel_index(geometry, 16 * run, y) : run_index(channels, width, run, y);
  const long row = IS_WIDE(channels) ? geometry.pitch : run_index(channels, width, 0, 1);
  const Ahead ahead = {(global const char*)tensor + index * bytes, row * bytes, bytes, 0};
  return ahead;
}

// One row of the kernel, over every channel of one row of the lines.
INLINE void multiply_row(const float16* lines, int row, int channels, int side,
                         global const float* weights, Ahead input, Ahead* output, float16* sums) {
  const float16* line = lines + row * LINE;
  ROLLED for (int c = 0; c < channels; ++c, line += ROWS_READ(side) * LINE) {
    UNROLL for (int r = 0; r < RUNS; ++r) {
      PREFETCH(input.first + row * input.row_bytes + (c * RUNS + r) * input.vector_bytes);
    }
    if (!IS_EXIT && output->fetched++ < TOGETHER_OUT * RUNS) {
      UNROLL for (int y = 0; y < BAND; ++y) PREFETCH(output->first + y * output->row_bytes);
      output->first += output->vector_bytes;
    }
    UNROLL for (int column = 0; column < side; ++column, weights += GROUP) {
      float16 values[RUNS];
      UNROLL for (int r = 0; r < RUNS; ++r) {
        values[r] = *(const LooseFloat16*)((const float*)(line + 1 + r) + column - side / 2);
      }
      EACH_SUM sums[o * RUNS + r] += values[r] * weights[o];
    }
  }
}

// Totals are [output][run][row]. The first term starts them from the biases.
INLINE void add_term(const float16* lines, int channels, int side, global const float* weights,
                     Ahead input, Ahead* output, bool is_first, global const float* biases,
                     float16* totals) {
  if (channels == 0) return;
  const int row_weights = channels * side * GROUP;
  float16 sums[GROUP * RUNS];
  if (side == 3) {
    float16 products[GROUP * RUNS][6];
    ROLLED for (int point = 0; point < 6; ++point) {
      EACH_SUM sums[o * RUNS + r] = -0.0f;
      multiply_row(lines, point, channels, side, weights + point * row_weights, input, output,
                   sums);
      EACH_SUM products[o * RUNS + r][point] = sums[o * RUNS + r];
    }
    ROLLED for (int i = 0; i < GROUP * RUNS; ++i) {
      float16 points[6];
      UNROLL for (int point = 0; point < 6; ++point) points[point] = products[i][point];
      from_points(points, 1);
      UNROLL for (int row = 0; row < BAND; ++row) {
        totals[i * BAND + row] =
            points[row] + (is_first ? (float16)biases[i / RUNS] : totals[i * BAND + row]);
      }
    }
    return;
  }
  ROLLED for (int row = 0; row < BAND; ++row) {
    EACH_SUM sums[o * RUNS + r] =
        is_first ? (float16)biases[o] : totals[(o * RUNS + r) * BAND + row];
    ROLLED for (int tap = 0; tap < side; ++tap) {
      multiply_row(lines, row + tap, channels, side, weights + tap * row_weights, input, output,
                   sums);
    }
    EACH_SUM totals[(o * RUNS + r) * BAND + row] = sums[o * RUNS + r];
  }
}

// A run of four phases is 32 samples in each of two rows.
INLINE void write_run(global uchar* picture, Strip strip, int run, int y, const float16* phases) {
  const int x = 16 * run;
  if (!is_kept(strip, x, y)) return;
  UNROLL for (int i = 0; i < 4; ++i) {
    const float16 even = phases[i & 2], odd = phases[i | 1];
    const float16 both = i % 2 ? (float16)(even.hi, odd.hi) : (float16)(even.lo, odd.lo);
    write_samples(picture, picture_index(strip, x, y) + i / 2 * 2 * strip.width + i % 2 * 16,
                  strip.max_code, both.s08192a3b4c5d6e7f * (float)strip.max_code,
                  2 * (strip.width - x) - i % 2 * 16);
  }
}

kernel void run(FIRST_ROW_ID, LAYER_INPUTS(Tensor restrict), global Vector* restrict output,
                global const float* restrict weights, global const float* restrict constants,
                STRIP_PARAMETERS) {
  const Strip strip = STRIP;
  const Geometry geometry = geometry_of(width, height);
  const int band_top = ROW_ID;
  if (band_top % BAND != 0) return;
#define DECLARE_LINES(tensor, T) float16 tensor##_lines[LINES(T) + 1];
  EACH_TERM(DECLARE_LINES)
  float16 totals[TOGETHER_OUT * RUNS * BAND];

  for (int left = 0; left < width; left += 16 * RUNS) {
#define MAKE_LINES(tensor, T)                                                                \
  make_lines(tensor, T##_CHANNELS, T##_IS_INPUT, T##_SIDE, T##_EDGE_PADDING, geometry, left, \
             band_top, tensor##_lines);
    EACH_TERM(MAKE_LINES)

    global const float* weight = weights;
    Ahead next_output = ahead_of(output, OUT_CHANNELS, false, geometry, left, band_top);
    ROLLED for (int block = 0; block < BLOCKS(OUT_CHANNELS); ++block) {
      ROLLED for (int first = 0; first < TOGETHER_OUT; first += GROUP) {
#define ADD_TERM(tensor, T)                                                                       \
  add_term(tensor##_lines, T##_CHANNELS, T##_SIDE, weight,                                        \
           ahead_of(tensor, T##_CHANNELS, T##_IS_INPUT, geometry, left, band_top - T##_SIDE / 2), \
           &next_output, tensor##_lines == term0_lines, constants + 16 * block + first,           \
           totals + first * RUNS * BAND);                                                         \
  weight += (T##_SIDE == 3 ? 6 : T##_SIDE) * T##_CHANNELS * T##_SIDE * GROUP;
        EACH_TERM(ADD_TERM)
      }

      ROLLED for (int i = 0; i < RUNS * BAND; ++i) {
        const int run = left / 16 + i % RUNS, y = band_top + i / RUNS;
        if (16 * run >= width || y >= height) continue;
        float16 v[16];
        UNROLL for (int c = 0; c < TOGETHER_OUT; ++c) v[c] =
            totals[(c * RUNS + i % RUNS) * BAND + i / RUNS];
        if (IS_WIDE(OUT_CHANNELS)) {
          transpose(v);
          const Stages stages = load_stages(constants, 16 * block);
          UNROLL for (int lane = 0; lane < 16; ++lane) {
            const int x = 16 * run + lane,
                      pixel = block * geometry.plane + pixel_index(geometry, x, y);
            if (x < width)
              store_vector(output + pixel, finish(&stages, v[lane], OPERANDS(WIDE_OPERAND)));
          }
          continue;
        }
        UNROLL for (int channel = 0; channel < (IS_WIDE(OUT_CHANNELS) ? 0 : OUT_CHANNELS);
                    ++channel) {
          const Stages stages = load_stages(constants, channel);
          v[channel] = finish(&stages, v[channel], OPERANDS(NARROW_OPERAND));
          if (!IS_EXIT)
            store_vector(output + run_index(OUT_CHANNELS, width, run, y) + channel, v[channel]);
        }
        if (IS_EXIT) write_run((global uchar*)output, strip, run, y, v);
      }
    }
  }
  if (IS_WIDE(OUT_CHANNELS)) clear_outside(output, BLOCKS(OUT_CHANNELS), geometry, band_top);
}
