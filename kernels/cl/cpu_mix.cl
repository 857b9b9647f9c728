// A lone 1x1 convolution from one narrow tensor to another, with no operands. Memory bounds it, so
// it goes straight from one to the other. Weights are [output][input]. A work-item makes one row.

#define AHEAD 32  // vectors

kernel void run(FIRST_ROW_ID,
                CHAIN_PARAMETERS(global Vector* restrict, global const float* restrict)) {
  const bool is_input = tensors[0].is_input;
  const int first = 2 * run_index(1, width, 0, ROW_ID),
            end = 2 * run_index(1, width, 0, ROW_ID + 1);
  for (int piece = first; piece < end; ++piece) {
    const long run = piece / 2, side = piece % 2;
    float8 values[IN_CHANNELS];
    UNROLL for (int in = 0; in < IN_CHANNELS; ++in) {
      values[in] = load_piece(stored0, is_input, 2 * (run * IN_CHANNELS + in) + side);
      if (in % 2 == 0)
        PREFETCH((global const Vector*)stored0 + run * IN_CHANNELS + in + side + AHEAD);
    }
    UNROLL for (int out = 0; out < OUT_CHANNELS; ++out) {
      const Stages stages = load_stages(0, constants, out);
      float8 sum = stages.bias;
      UNROLL for (int in = 0; in < IN_CHANNELS; ++in) sum +=
          weights[out * IN_CHANNELS + in] * values[in];
      store_piece(output, 2 * (run * OUT_CHANNELS + out) + side, finish(0, &stages, sum, 0, 0, 0));
    }
  }
}
