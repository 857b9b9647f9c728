// Any one layer. Weights are [term][out][in][row][column].

INLINE float read_value(Stored* stored, global const uchar* frame, Strip strip, int tensor,
                        int channel, int x, int y) {
  if (IS_LUMA(tensor)) return read_luma(frame, strip, x, y);
  const int channels = tensors[tensor].channels;
  return stored[tensor][(y * strip.width + x) * channels + (channels == 1 ? 0 : channel)];
}

INLINE float convolve(Stored* stored, global const uchar* frame, Strip strip, Term term,
                      global const float* weights, int x, int y) {
  const int side = term.side;
  float sum = 0;
  for (int tap = 0; tap < side * side; ++tap) {
    const int tap_x = x + tap % side - side / 2, tap_y = y + tap / side - side / 2;
    const int near_x = clamp(tap_x, 0, strip.width - 1), near_y = clamp(tap_y, 0, strip.height - 1);
    if (!tensors[term.tensor].edge_padding && (near_x != tap_x || near_y != tap_y)) continue;
    for (int in = 0; in < term.channels; ++in) {
      sum += weights[in * side * side + tap] *
             read_value(stored, frame, strip, term.tensor, in, near_x, near_y);
    }
  }
  return sum;
}

kernel void run(FIRST_ROW_ID, CHAIN_PARAMETERS(global void*, global const float*)) {
  Stored stored[] = {EACH(STORED, STORED_ARGUMENT) 0};
  const Strip strip = STRIP;
  const int x = get_global_id(0), y = ROW_ID, out = get_global_id(2);
  if (x >= width || y >= height) return;

  const Stages stages = load_stages(0, constants, out);
  float sum = stages.bias;
#define ADD_TERM(number)                                                      \
  if (layers[0].terms[number].channels > 0) {                                 \
    const Term term = layers[0].terms[number];                                \
    const int count = term.channels * term.side * term.side;                  \
    sum += convolve(stored, frame, strip, term, weights + out * count, x, y); \
    weights += OUT_CHANNELS * count;                                          \
  }
  EACH(TERMS, ADD_TERM)

#define READ(tensor) read_value(stored, frame, strip, tensor, out, x, y)
  const float value = finish(0, &stages, sum, OPERANDS(0, READ));
  if (!IS_EXIT) {
    ((global float*)output)[(y * width + x) * OUT_CHANNELS + out] = value;
  } else if (is_kept(strip, x, y)) {
    const int index = picture_index(strip, x, y) + out / 2 * 2 * width + out % 2;
    write_sample(output, index, max_code, value * max_code);
  }
}
