// Any layer: convolution, its fused stages, and for an exit the pixel shuffle.
//
// A work-item makes TILE_COLUMNS x TILE_ROWS pixels of TILE_SLICES output slices. Each texel that
// it reads serves every tap along a row and every slice; each weight serves every pixel. The best
// tile depends on the GPU's registers, so it is measured on the device.
//
// Weights are [output slice][input slice][row][column][input channel] of four outputs, with the
// output slices rounded up to whole tiles: in constant memory if they fit on the chip, and
// otherwise in an image with a row for each output slice, or in a buffer where that is faster.

#define SLICE_WEIGHTS (SLICES(IN_CHANNELS) * SIDE * SIDE * SLICE_CHANNELS)
#define SLICE_CHANNELS (IN_CHANNELS < 4 ? IN_CHANNELS : 4)
#define READ_COLUMNS (TILE_COLUMNS + SIDE - 1)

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
int coordinate(int at, int size, int origin) {
  if (EDGE_PADDING) return origin + clamp(at, 0, size - 1);
  return at >= 0 && at < size ? origin + at : -1;
}

kernel void run(read_only image2d_t input, read_only image2d_t residual, OUTPUT output,
                WEIGHTS weights, global const float* constants, STRIP_PARAMETERS) {
  const int x = get_global_id(0) * TILE_COLUMNS, y = get_global_id(1) * TILE_ROWS;
  const int first_slice = get_global_id(2) * TILE_SLICES;
  if (x >= width || y >= height) return;

  int columns[READ_COLUMNS];
  UNROLL for (int i = 0; i < READ_COLUMNS; ++i) columns[i] = coordinate(x + i - SIDE / 2, width, 0);
  Value sums[TILE_SLICES][TILE_ROWS][TILE_COLUMNS];
  UNROLL for (int s = 0; s < TILE_SLICES; ++s) EACH_PIXEL sums[s][j][i] = (Value)0;

  int index = 0;
  ROLLED for (int slice = 0; slice < SLICES(IN_CHANNELS); ++slice) {
    ROLLED for (int row = -SIDE / 2; row <= SIDE / 2; ++row) {
      Value texels[TILE_ROWS][READ_COLUMNS];
      UNROLL for (int j = 0; j < TILE_ROWS; ++j) {
        const int image_row = coordinate(y + j + row, height, slice * height);
        UNROLL for (int i = 0; i < READ_COLUMNS; ++i) {
          texels[j][i] = read_texel(input, zero_outside, (int2)(columns[i], image_row));
        }
      }
      UNROLL for (int column = 0; column < SIDE; ++column, index += SLICE_CHANNELS) {
        UNROLL for (int s = 0; s < TILE_SLICES; ++s) {
#define ACCUMULATE(channel, component)                                    \
  if (channel < SLICE_CHANNELS) {                                         \
    const Value weight = WEIGHT(first_slice + s, index + channel);        \
    EACH_PIXEL sums[s][j][i] += weight * texels[j][i + column].component; \
  }
          ACCUMULATE(0, x)
          ACCUMULATE(1, y)
          ACCUMULATE(2, z)
          ACCUMULATE(3, w)
        }
      }
    }
  }

  UNROLL for (int s = 0; s < TILE_SLICES; ++s) {
    const int slice = first_slice + s;
    if (slice >= SLICES(OUT_CHANNELS)) continue;
    const Stages stages = load_stages(constants, 4 * slice);
    EACH_PIXEL {
      if (x + i >= width || y + j >= height) continue;
      const int2 at = (int2)(x + i, slice * height + y + j);
      Value other = (Value)0;
      if (RESIDUAL_CHANNELS == 1)
        other = read_texel(residual, zero_outside, (int2)(at.x, y + j)).xxxx;
      if (RESIDUAL_CHANNELS > 1) other = read_texel(residual, zero_outside, at);
      const Value value = finish(&stages, sums[s][j][i] + stages.bias, other);
#if IS_EXIT
      const Strip strip = STRIP;
      write_phases(output, strip, at.x, at.y, to_floats(value));
#else
      write_texel(output, at, value);
#endif
    }
  }
}
