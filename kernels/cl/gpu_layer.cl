// Any layer: convolution, its fused stages, and for an exit the pixel shuffle.
//
// A work-item makes TILE_COLUMNS x TILE_ROWS pixels of TILE_SLICES output slices. Each texel that
// it reads serves every tap along a row and every slice; each weight serves every pixel. The best
// tile depends on the GPU's registers, so it is measured on the device.
//
// Weights are [output slice][term][input slice][row][column][input channel] of four outputs, with
// the output slices rounded up to whole tiles: in constant memory if they fit on the chip, and
// otherwise in an image with a row for each output slice, or in a buffer where that is faster.

#define SLICE_CHANNELS(channels) ((channels) < 4 ? (channels) : 4)
#define TERM_WEIGHTS(tensor, T) \
  +SLICES(T##_CHANNELS) * T##_SIDE* T##_SIDE* SLICE_CHANNELS(T##_CHANNELS)
#define SLICE_WEIGHTS (0 EACH_TERM(TERM_WEIGHTS))
#define MOST_COLUMNS (TILE_COLUMNS + 4)

#if IMAGE_WEIGHTS
#define WEIGHTS read_only image2d_t
#define WEIGHT(slice, index) read_texel(weights, zero_outside, (int2)(index, slice))
#elif CONSTANT_WEIGHTS
#define WEIGHTS constant Value*
#define WEIGHT(slice, index) weights[(slice)*SLICE_WEIGHTS + (index)]
#else
#define WEIGHTS global const Value* restrict
#define WEIGHT(slice, index) weights[(slice)*SLICE_WEIGHTS + (index)]
#endif

#if IS_EXIT
#define OUTPUT global uchar*
#else
#define OUTPUT write_only image2d_t
#endif

#define EACH_PIXEL \
  UNROLL for (int j = 0; j < TILE_ROWS; ++j) UNROLL for (int i = 0; i < TILE_COLUMNS; ++i)

// The image coordinate for a row or column of the picture, or for one beyond its edge.
int coordinate(int at, int size, int origin, bool edge_padding) {
  if (edge_padding) return origin + clamp(at, 0, size - 1);
  return at >= 0 && at < size ? origin + at : -1;
}

typedef struct {
  int x, y, first_slice;
  int width, height;
  int weight;  // the index of the next
  Value sums[TILE_SLICES][TILE_ROWS][TILE_COLUMNS];
} Tile;

// Inlined, so that its loops have constant bounds.
__attribute__((always_inline)) void add_term(Tile* tile, read_only image2d_t input, WEIGHTS weights,
                                             const int channels, const int side,
                                             const bool edge_padding) {
  int columns[MOST_COLUMNS];
  UNROLL for (int i = 0; i < MOST_COLUMNS; ++i) {
    columns[i] = coordinate(tile->x + i - side / 2, tile->width, 0, edge_padding);
  }
  ROLLED for (int slice = 0; slice < SLICES(channels); ++slice) {
    ROLLED for (int row = -side / 2; row <= side / 2; ++row) {
      Value texels[TILE_ROWS][MOST_COLUMNS];
      UNROLL for (int j = 0; j < TILE_ROWS; ++j) {
        const int image_row =
            coordinate(tile->y + j + row, tile->height, slice * tile->height, edge_padding);
        UNROLL for (int i = 0; i < MOST_COLUMNS; ++i) {
          if (i >= TILE_COLUMNS + side - 1) continue;
          texels[j][i] = read_texel(input, zero_outside, (int2)(columns[i], image_row));
        }
      }
      UNROLL for (int column = 0; column < 5; ++column) {
        if (column >= side) continue;
        UNROLL for (int s = 0; s < TILE_SLICES; ++s) {
#define ACCUMULATE(channel, component)                                          \
  if (channel < channels) {                                                     \
    const Value weight = WEIGHT(tile->first_slice + s, tile->weight + channel); \
    EACH_PIXEL tile->sums[s][j][i] += weight * texels[j][i + column].component; \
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

__attribute__((always_inline)) Value read_operand(read_only image2d_t operand, const int channels,
                                                  int2 pixel, int slice_top) {
  if (channels == 0) return (Value)0;
  if (channels == 1) return read_texel(operand, zero_outside, pixel).xxxx;
  return read_texel(operand, zero_outside, pixel + (int2)(0, slice_top));
}

kernel void run(FIRST_ROW_ID, LAYER_INPUTS(read_only image2d_t), OUTPUT output, WEIGHTS weights,
                global const float* constants, STRIP_PARAMETERS) {
  Tile tile = {get_global_id(0) * TILE_COLUMNS, ROW_ID * TILE_ROWS, get_global_id(2) * TILE_SLICES,
               width, height};
  if (tile.x >= width || tile.y >= height) return;
#define ADD_TERM(tensor, T) \
  if (T##_CHANNELS) add_term(&tile, tensor, weights, T##_CHANNELS, T##_SIDE, T##_EDGE_PADDING);
  EACH_TERM(ADD_TERM)

  UNROLL for (int s = 0; s < TILE_SLICES; ++s) {
    const int slice = tile.first_slice + s;
    if (slice >= SLICES(OUT_CHANNELS)) continue;
    const Stages stages = load_stages(constants, 4 * slice);
    EACH_PIXEL {
      const int2 pixel = (int2)(tile.x + i, tile.y + j);
      if (pixel.x >= width || pixel.y >= height) continue;
#define READ(tensor, T) read_operand(tensor, T##_CHANNELS, pixel, slice* height)
      const Value value = finish(&stages, tile.sums[s][j][i] + stages.bias, OPERANDS(READ));
#if IS_EXIT
      const Strip strip = STRIP;
      write_phases(output, strip, pixel.x, pixel.y, to_floats(value));
#else
      write_texel(output, pixel + (int2)(0, slice * height), value);
#endif
    }
  }
}
