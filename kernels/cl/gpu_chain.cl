// Any layer, or a short chain of narrow ones: convolution, the stages after it, and for an exit the
// pixel shuffle.
//
// A work-item makes TILE_COLUMNS x TILE_ROWS pixels of TILE_SLICES output slices, for each layer in
// turn. It reads each texel of its window once, for every tap and every slice; each weight serves
// every pixel. The best tile depends on the GPU's registers, so it is measured on the device.
//
// Within a chain an operand stays in its work-item's registers. One tensor, LOCAL_TENSOR, may be
// convolved again: it goes through local memory, and work-groups overlap by a HALO.
//
// A layer's weights are [output slice][term][input slice][row][column][input channel] of four
// outputs, with the output slices rounded up to whole tiles: in constant memory if they fit on the
// chip, and otherwise in an image with a row for each output slice, or in a buffer where that is
// faster.

#define SLICE_CHANNELS(channels) ((channels) < 4 ? (channels) : 4)
#define MOST_COLUMNS (TILE_COLUMNS + 4)

#if IMAGE_WEIGHTS
#define WEIGHTS read_only image2d_t
#define WEIGHT(slice, index) read_texel(weights, zero_outside, (int2)(index, slice))
#elif CONSTANT_WEIGHTS
#define WEIGHTS constant Value*
#define WEIGHT(slice, index) weights[(slice)*slice_weights(layer) + (index)]
#else
#define WEIGHTS global const Value*
#define WEIGHT(slice, index) weights[(slice)*slice_weights(layer) + (index)]
#endif

#if IS_EXIT
#define OUTPUT global uchar*
#else
#define OUTPUT write_only image2d_t
#endif

// Local memory is [slice][the work-group's row][its column], with a margin at either end.
#define LOCAL_PLANE (128 * TILE_COLUMNS * TILE_ROWS)
#define LOCAL_MARGIN (32 * TILE_COLUMNS + 1)

#define EACH_PIXEL \
  UNROLL for (int j = 0; j < TILE_ROWS; ++j) UNROLL for (int i = 0; i < TILE_COLUMNS; ++i)
// A layer of one slice has no weights for a second.
#define EACH_SLICE \
  UNROLL for (int s = 0; s < TILE_SLICES; ++s) if (s == 0 || layers[layer].channels > 4)
#define IMAGES EACH(STORED, STORED_PARAMETER)
#define PASS_IMAGES EACH(STORED, STORED_ARGUMENT)

constant int first_weights[] = FIRST_WEIGHTS;

typedef struct {
  int x, y, first_slice;
  Strip strip;
  global const uchar* frame;
  local Value* shared;  // at the tile's first pixel
  int pitch;            // of that
  int weight;           // the index of the next
  Value values[LAYERS][TILE_SLICES][TILE_ROWS][TILE_COLUMNS];
} Tile;

INLINE int slice_weights(int layer) {
#define TERM_WEIGHTS(i)                                                                        \
  +SLICES(layers[layer].terms[i].channels) * SLICE_CHANNELS(layers[layer].terms[i].channels) * \
      layers[layer].terms[i].side* layers[layer].terms[i].side
  return EACH(TERMS, TERM_WEIGHTS);
}

// The image coordinate for a row or column of the picture, or for one beyond its edge.
int coordinate(int at, int size, int origin, bool edge_padding) {
  if (edge_padding) return origin + clamp(at, 0, size - 1);
  return at >= 0 && at < size ? origin + at : -1;
}

INLINE Value read_stored(IMAGES int tensor, int2 at) {
#define READ_IF(number) \
  if (tensor == number) return read_texel(stored##number, zero_outside, at);
  EACH(STORED, READ_IF)
  return (Value)0;
}

// Eight pixels of a row, which away from the edges take one load.
float8 read_luma_row(global const uchar* frame, Strip strip, bool edge_padding, int x, int y) {
  y = coordinate(y, strip.height, 0, edge_padding);
  if (y < 0) return 0;
  if (x >= 0 && x + 8 <= strip.width) {
    return read_eight(frame, (strip.top + y) * strip.width + x, strip.max_code) *
           (1.0f / strip.max_code);
  }
  float8 row = 0;
  ROLLED for (int i = 0; i < 8; ++i) {
    const int column = coordinate(x + i, strip.width, 0, edge_padding);
    row = (float8)(row.s1234, row.s567, column < 0 ? 0 : read_luma(frame, strip, column, y));
  }
  return row;
}

// One row of a term's window, `down` from the tile's first.
INLINE void read_row(IMAGES const Tile* tile, int tensor, int side, int slice, int down,
                     Value* texels) {
  const bool edge_padding = tensors[tensor].edge_padding;
  const int left = tile->x - side / 2, height = tile->strip.height;
  const int row = coordinate(tile->y + down, height, slice * height, edge_padding);
  float8 luma = 0;
  if (IS_LUMA(tensor))
    luma = read_luma_row(tile->frame, tile->strip, edge_padding, left, tile->y + down);
  UNROLL for (int i = 0; i < MOST_COLUMNS; ++i, luma = luma.s12345670) {
    if (i >= TILE_COLUMNS + side - 1) continue;
    if (tensor < STORED) {
      const int column = coordinate(left + i, tile->strip.width, 0, edge_padding);
      texels[i] = read_stored(PASS_IMAGES tensor, (int2)(column, row));
    } else if (IS_LUMA(tensor)) {
      texels[i] = to_value((float4)luma.s0);
    } else {
      texels[i] = tile->shared[slice * LOCAL_PLANE + down * tile->pitch + i - side / 2];
    }
  }
}

INLINE void add_term(IMAGES Tile* tile, WEIGHTS weights, int layer, int tensor, int channels,
                     int side) {
  const int radius = side / 2;
  ROLLED for (int slice = 0; slice < SLICES(channels); ++slice) {
    Value texels[TILE_ROWS][MOST_COLUMNS] = {{(Value)0}};
    ROLLED for (int down = -radius; down < TILE_ROWS + radius; ++down) {
      UNROLL for (int j = 1; j < TILE_ROWS; ++j) {
        UNROLL for (int i = 0; i < MOST_COLUMNS; ++i) texels[j - 1][i] = texels[j][i];
      }
      read_row(PASS_IMAGES tile, tensor, side, slice, down, texels[TILE_ROWS - 1]);
      if (down + radius < TILE_ROWS - 1) continue;
      UNROLL for (int column = 0; column < 5; ++column) {
        if (column >= side) continue;
        EACH_SLICE {
#define ACCUMULATE(channel, component)                                                   \
  if (channel < channels) {                                                              \
    const Value weight = WEIGHT(tile->first_slice + s, tile->weight + channel);          \
    EACH_PIXEL tile->values[layer][s][j][i] += weight * texels[j][i + column].component; \
  }
          ACCUMULATE(0, x)
          ACCUMULATE(1, y)
          ACCUMULATE(2, z)
          ACCUMULATE(3, w)
        }
        tile->weight += SLICE_CHANNELS(channels);
      }
    }
  }
}

// At pixel (i, j) of the tile's slice s. Beyond the strip it is rubbish.
INLINE Value read_operand(IMAGES const Tile* tile, int tensor, int s, int j, int i) {
  const int x = clamp(tile->x + i, 0, tile->strip.width - 1);
  const int y = clamp(tile->y + j, 0, tile->strip.height - 1);
  if (IS_LUMA(tensor)) return to_value((float4)read_luma(tile->frame, tile->strip, x, y));
  const bool single = tensors[tensor].channels == 1;
  const int slice_top = single ? 0 : (tile->first_slice + s) * tile->strip.height;
  const Value value = tensor < STORED ? read_stored(PASS_IMAGES tensor, (int2)(x, slice_top + y))
                                      : tile->values[tensor - SOURCES][single ? 0 : s][j][i];
  return single ? value.xxxx : value;
}

INLINE void make_layer(IMAGES Tile* tile, WEIGHTS weights, global const float* constants,
                       int layer) {
  tile->weight = first_weights[layer];
  EACH_SLICE EACH_PIXEL tile->values[layer][s][j][i] = (Value)0;
#define ADD_TERM(i)                                                           \
  if (layers[layer].terms[i].channels > 0)                                    \
    add_term(PASS_IMAGES tile, weights, layer, layers[layer].terms[i].tensor, \
             layers[layer].terms[i].channels, layers[layer].terms[i].side);
  ADD_TERM(0)
  ADD_TERM(1)
  ADD_TERM(2)

  EACH_SLICE {
    const Stages stages = load_stages(layer, constants, 4 * (tile->first_slice + s));
    EACH_PIXEL {
      Value* value = &tile->values[layer][s][j][i];
#define READ(tensor) read_operand(PASS_IMAGES tile, tensor, s, j, i)
      *value = finish(layer, &stages, *value + stages.bias, OPERANDS(layer, READ));
#if LOCAL_TENSOR
      if (OUTPUT_OF(layer) != LOCAL_TENSOR) continue;
      // Beyond the strip lie zeros, which are the next layer's padding.
      const bool inside =
          (uint)(tile->x + i) < tile->strip.width & (uint)(tile->y + j) < tile->strip.height;
      tile->shared[s * LOCAL_PLANE + j * tile->pitch + i] = inside ? *value : (Value)0;
#endif
    }
  }
}

// Whether a pixel is its work-group's to write, along one axis.
bool is_own(int axis, int tile_size, int offset, bool in_strip) {
  const uint at = get_local_id(axis) * tile_size + offset - HALO;
  return in_strip & (HALO == 0 | at < (uint)get_local_size(axis) * tile_size - 2 * HALO);
}

kernel void run(FIRST_ROW_ID, CHAIN_PARAMETERS(OUTPUT, WEIGHTS)) {
  const Strip strip = STRIP;
  Tile tile;
  tile.x = (int)get_global_id(0) * TILE_COLUMNS - HALO * (2 * (int)get_group_id(0) + 1);
  tile.y = ROW_ID * TILE_ROWS - HALO * (2 * (int)get_group_id(1) + 1);
  tile.first_slice = OUT_CHANNELS > 4 * TILE_SLICES ? get_global_id(2) * TILE_SLICES : 0;
  tile.strip = strip;
  tile.frame = frame;
#if LOCAL_TENSOR
  local Value shared[TILE_SLICES * LOCAL_PLANE + 2 * LOCAL_MARGIN];
  tile.pitch = get_local_size(0) * TILE_COLUMNS;
  tile.shared = shared + LOCAL_MARGIN + get_local_id(1) * TILE_ROWS * tile.pitch +
                get_local_id(0) * TILE_COLUMNS;
#else
  if (tile.x >= width || tile.y >= height) return;
#endif
#define MAKE_LAYER(layer)                                   \
  make_layer(PASS_IMAGES& tile, weights, constants, layer); \
  if (OUTPUT_OF(layer) == LOCAL_TENSOR) barrier(CLK_LOCAL_MEM_FENCE)
  MAKE_LAYER(0);  // EACH() cannot be used within itself
#if LAYERS > 1
  MAKE_LAYER(1);
#endif
#if LAYERS > 2
  MAKE_LAYER(2);
#endif

  UNROLL for (int s = 0; s < TILE_SLICES; ++s) {
    const int slice = tile.first_slice + s;
    if (slice >= SLICES(OUT_CHANNELS)) continue;
    EACH_PIXEL {
      const int x = tile.x + i, y = tile.y + j;
      if (!(is_own(0, TILE_COLUMNS, i, x < width) & is_own(1, TILE_ROWS, j, y < height))) continue;
      const Value value = tile.values[LAYERS - 1][s][j][i];
#if IS_EXIT
      write_phases(output, strip, x, y, to_floats(value));
#else
      write_texel(output, (int2)(x, slice * height + y), value);
#endif
    }
  }
}
