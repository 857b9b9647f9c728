// Direct convolution, for the stem and for the kernel sizes that Winograd does not cover.
// PIXELS neighbours by 16 output channels stay in registers.
// Weights are [output block][row][input channel][column] of float16.

kernel void run(global const Source* restrict input, global const float* restrict residual,
                global Pixel* restrict output, global const float16* restrict weights,
                global const float* restrict constants, STRIP_PARAMETERS) {
  const Geometry geometry = geometry_of(width, height);
  const int band_top = get_global_id(1);
  if (band_top % BAND != 0) return;
  if (EDGE_PADDING) input += geometry.plane;

  for (int block = 0; block < BLOCKS(OUT_CHANNELS); ++block) {
    const Stages stages = load_stages(constants, block * 16);
    global Pixel* plane = output + block * geometry.plane;
    for (int y = band_top; y < band_top + BAND; ++y) {
      for (int x = 0; x < width; x += PIXELS) {
        const int pixel = pixel_index(geometry, x, y);
        float16 sums[PIXELS];
        UNROLL for (int p = 0; p < PIXELS; ++p) {
          sums[p] = stages.bias;
          PREFETCH(plane + pixel + p + 4 * PIXELS);
        }

        global const float16* weight = weights + block * SIDE * IN_CHANNELS * SIDE;
        ROLLED for (int row = -SIDE / 2; row <= SIDE / 2; ++row) {
          ROLLED for (int in = 0; in < IN_CHANNELS; ++in, weight += SIDE) {
            const long first = in / 16 * geometry.plane + pixel + row * geometry.pitch - SIDE / 2;
            global const Source* values = input + first * PIXEL_ELEMENTS + in % 16;
            UNROLL for (int column = 0; column < PIXELS + SIDE - 1; ++column) {
              const float value = load_source(values + column * PIXEL_ELEMENTS);
              UNROLL for (int p = 0; p < PIXELS; ++p) {
                if (column >= p && column - p < SIDE) sums[p] += value * weight[column - p];
              }
            }
          }
        }

        UNROLL for (int p = 0; p < PIXELS; ++p) {
          const float16 other = read_residual(residual, geometry, block, pixel + p);
          store_pixel(plane + pixel + p, finish(&stages, sums[p], other));
        }
      }
    }
    clear_outside(plane, geometry, width, height, band_top);
  }
}
