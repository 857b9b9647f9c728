// Any chain of layers, with LANES neighbouring pixels in a vector, so that its cost follows its
// channels.
//
// A tile of columns is worked down a band at a time, through every layer in turn. Each tensor runs
// ahead of the output by its reach, so no row is computed twice, but for a few bands where a job
// starts. Neighbouring tiles both compute a HALO of columns.
//
// Down the columns a convolution is Winograd's F(4, 3), which halves its multiplications: six rows
// of a channel become a line at each of six points. A 5x5 kernel is two of 3x5, one two rows below
// the other, and so has two lines a channel. GROUP outputs by RUNS vectors of sums stay in
// registers. A layer's weights are [point][group][term][line][column][output], and then those of
// its 1x1 terms, [output][term][channel].

#define RUNS 3
#define STRETCH (RUNS * LANES)
#define LINE (RUNS + 1)  // vectors, with the columns on either side
// A tile answers for whole runs of a narrow tensor, if it is wide enough.
#define KEPT_COLUMNS (COLUMNS - 2 * HALO < 32 ? COLUMNS - 2 * HALO : (COLUMNS - 2 * HALO) / 16 * 16)
#define LINES_OF(term) ((term).channels * ((term).side / 2))
#define TOP_OF(tensor, band) (BAND * (band) + tensors[tensor].reach)
#define GROUP_OF(layer) (layers[layer].channels < GROUP ? layers[layer].channels : GROUP)

constant int first_weights[] = FIRST_WEIGHTS;

// Where a band's rows lie in a ring, from `radius` above it.
typedef struct {
  float* at[BAND + 2 * PADDING];
} Rows;

INLINE Rows rows_of(const Tile* tile, int tensor, int band_top, int radius) {
  Rows rows;
  UNROLL for (int i = 0; i < BAND + 2 * PADDING; ++i) {
    rows.at[i] = tensor == NONE ? 0 : ring_row(tile, tensor, band_top - radius + i);
  }
  return rows;
}

// Lines are [line][point][LINE]. Returns their end.
INLINE Value* make_lines(Term term, const Rows* rows, int x, Value* lines) {
  UNROLL for (int part = 0; part < 2; ++part) {
    if (part >= term.side / 2) continue;
    ROLLED for (int c = 0; c < term.channels; ++c, lines += 6 * LINE) {
      ROLLED for (int i = 0; i < LINE; ++i) {
        const int offset = c * PITCH + x + i * LANES - term.side / 2;
        Value v[6];
        UNROLL for (int j = 0; j < 6; ++j) v[j] = *(LooseValue*)(rows->at[2 * part + j] + offset);
        into_points(v, 1);
        UNROLL for (int j = 0; j < 6; ++j) lines[j * LINE + i] = v[j];
      }
    }
  }
  return lines;
}

#define EACH_SUM(group) \
  UNROLL for (int o = 0; o < GROUP; ++o) if (o < (group)) UNROLL for (int r = 0; r < RUNS; ++r)

// One term at one point. Moves `line` and `weights` on to the next term's.
INLINE void multiply(Term term, int group, const Value** line, global const float** weights,
                     Value sums[GROUP][RUNS]) {
  ROLLED for (int i = 0; i < LINES_OF(term); ++i, *line += 6 * LINE) {
    UNROLL for (int column = 0; column < 5; ++column) {
      if (column >= term.side) continue;
      Value values[RUNS];
      UNROLL for (int r = 0; r < RUNS; ++r) {
        values[r] = *(const LooseValue*)((const float*)(*line + r) + column);
      }
      EACH_SUM(group) sums[o][r] += values[r] * (*weights)[o];
      *weights += group;
    }
  }
}

// The memory bus is idle during the multiplications. So the layers share out the fetching of the
// sources' next band, and the last one fetches the rows that it will be copied to.
INLINE void prefetch_stretch(const Tile* tile, int layer, int band, int row, int x) {
#define PREFETCH_SOURCE(tensor) \
  if (tensor % LAYERS == layer) \
    prefetch_row(tile, tensor, x, STRETCH, TOP_OF(tensor, band + 1) + row);
  EACH(SOURCES, PREFETCH_SOURCE)
  if (layer == LAYERS - 1) prefetch_row(tile, OUTPUT_OF(layer), x, STRETCH, BAND * band + row);
}

// Every output at one point. Products are [output][point][RUNS].
INLINE void multiply_point(int layer, const Value* lines, global const float** weights,
                           Value* products) {
  const int group = GROUP_OF(layer);
  ROLLED for (int first = 0; first < layers[layer].channels; first += group) {
    Value sums[GROUP][RUNS];
    EACH_SUM(group) sums[o][r] = -0.0f;
    const Value* line = lines;
#define MULTIPLY(term) multiply(layers[layer].terms[term], group, &line, weights, sums);
    EACH(TERMS, MULTIPLY)
    EACH_SUM(group) products[(first + o) * 6 * RUNS + r] = sums[o][r];
  }
}

INLINE void add_1x1(Term term, const Rows* rows, int x, global const float** weights, Value* sums) {
  if (term.side > 1) return;
  _Pragma("unroll 4") for (int c = 0; c < term.channels; ++c, ++*weights) {
    UNROLL for (int j = 0; j < BAND; ++j) sums[j] +=
        *(Value*)(rows->at[j] + c * PITCH + x) * **weights;
  }
}

INLINE void make_band(const Tile* tile, int layer, int band, global const float* weights,
                      global const float* constants, Value* lines, Value* products) {
  const int band_top = TOP_OF(OUTPUT_OF(layer), band);
  if (band_top + BAND <= 0) return;
#define ROWS_OF_TERM(i) \
  rows_of(tile, layers[layer].terms[i].tensor, band_top, layers[layer].terms[i].side / 2),
  const Rows terms[] = {EACH(TERMS, ROWS_OF_TERM)};
  const Rows early = rows_of(tile, layers[layer].early, band_top, 0);
  const Rows factor = rows_of(tile, layers[layer].factor, band_top, 0);
  const Rows late = rows_of(tile, layers[layer].late, band_top, 0);
  const Rows output = rows_of(tile, OUTPUT_OF(layer), band_top, 0);
#define ADD_LINES(i) +LINES_OF(layers[layer].terms[i])
  const bool has_lines = EACH(TERMS, ADD_LINES) > 0;

  ROLLED for (int x = 0; x < tile->columns; x += STRETCH) {
    Value* end = lines;
#define MAKE_LINES(i) end = make_lines(layers[layer].terms[i], terms + i, x, end);
    EACH(TERMS, MAKE_LINES)
    global const float* weight = weights + first_weights[layer];
    ROLLED for (int point = 0; point < 6; ++point) {
      if (point < BAND) prefetch_stretch(tile, layer, band, point, x);
      if (has_lines) multiply_point(layer, lines + point * LINE, &weight, products + point * RUNS);
    }

    ROLLED for (int c = 0; c < layers[layer].channels; ++c) {
      const Stages stages = load_stages(layer, constants, c);
      global const float* first_weight = weight;
      ROLLED for (int r = 0; r < RUNS; ++r) {
        const int at = x + r * LANES;
        Value sums[6];
        UNROLL for (int j = 0; j < 6; ++j) {
          sums[j] = has_lines ? products[(c * 6 + j) * RUNS + r] : stages.bias;
        }
        if (has_lines) {
          sums[1] += stages.bias;  // this point counts once in every row
          from_points(sums, 1);
        }
        weight = first_weight;
#define ADD_1X1(i) add_1x1(layers[layer].terms[i], terms + i, at, &weight, sums);
        EACH(TERMS, ADD_1X1)
#define READ(operand)                                                                          \
  (layers[layer].operand == NONE                                                               \
       ? (Value)0                                                                              \
       : *(Value*)(operand.at[j] + (tensors[layers[layer].operand].channels > 1) * c * PITCH + \
                   at))
        UNROLL for (int j = 0; j < BAND; ++j) {
          *(Value*)(output.at[j] + c * PITCH + at) =
              finish(layer, &stages, sums[j], READ(early), READ(factor), READ(late));
        }
      }
    }
  }
}

// Enough to give each core the same work, unless that would leave them short.
INLINE int jobs_down(int tiles, int bands, int cores) {
  const int least_bands = 8;
  int count = 1;
  while (tiles * count % cores != 0 && tiles * count < 4 * cores &&
         bands / (count + 1) >= least_bands) {
    ++count;
  }
  return count;
}

// There is a work-item for each band. The jobs are spread evenly over them, and most get none.
kernel void run(FIRST_ROW_ID,
                CHAIN_PARAMETERS(global void* restrict, global const float* restrict)) {
  const int tiles = (width + KEPT_COLUMNS - 1) / KEPT_COLUMNS;
  const int kept = min(((width + tiles - 1) / tiles + 15) / 16 * 16, KEPT_COLUMNS);  // all alike
  const int bands = get_global_size(1), item = get_global_id(1);
  const int down = jobs_down(tiles, bands, compute_units), jobs = tiles * down;
  const Stored sources[] = {EACH(STORED, STORED_ARGUMENT) frame, frame};
  Value memory[RING_FLOATS / LANES], lines[MOST_LINES * 6 * LINE + 1];
  Value products[MOST_OUTPUTS * 6 * RUNS];

  for (int job = item * jobs / bands; job < (item + 1) * jobs / bands; ++job) {
    const int first_column = job % tiles * kept, left = max(first_column - HALO, 0);
    const int needed = min(first_column + kept + HALO, width) - left;
    const Tile tile = {(float*)memory, sources,
                       output,         STRIP,
                       left,           (needed + STRETCH - 1) / STRETCH * STRETCH,
                       first_column,   min(first_column + kept, width)};
    const int first_band = first_row_id + job / tiles * bands / down;
    const int end_band = first_row_id + (job / tiles + 1) * bands / down;

    ROLLED for (int band = first_band - MOST_EARLY_BANDS; band < end_band; ++band) {
#define IS_DUE(tensor) (band >= first_band - rings[tensor].early_bands)
#define EACH_ROW(tensor) \
  ROLLED for (int y = TOP_OF(tensor, band); y < TOP_OF(tensor, band + 1); ++y)
#define LOAD(tensor) \
  if (IS_DUE(tensor)) EACH_ROW(tensor) load_row(&tile, tensor, y);
      EACH(SOURCES, LOAD)
#define COMPUTE(layer)                                                                      \
  if (IS_DUE(OUTPUT_OF(layer))) {                                                           \
    make_band(&tile, layer, band, weights, constants, lines, products);                     \
    if (layer < LAYERS - 1) EACH_ROW(OUTPUT_OF(layer)) pad_row(&tile, OUTPUT_OF(layer), y); \
  }
      EACH(LAYERS, COMPUTE)
      if (band < first_band) continue;
      ROLLED for (int y = BAND * band; y < min(BAND * band + BAND, height); ++y) {
        store_row(&tile, y);
      }
      if (IS_WIDE(OUT_CHANNELS) && tile.end_column == width)
        clear_outside(output, BLOCKS(OUT_CHANNELS), geometry_of(width, height), BAND * band,
                      BAND * band + BAND);
    }
  }
}
