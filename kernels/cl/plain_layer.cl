// Any layer. Weights are [term][out][in][row][column].

float convolve(global const float* input, global const float* weights, int channels, int side,
               bool edge_padding, int x, int y, int width, int height) {
  float sum = 0;
  for (int tap = 0; tap < side * side; ++tap) {
    const int tap_x = x + tap % side - side / 2, tap_y = y + tap / side - side / 2;
    const int near_x = clamp(tap_x, 0, width - 1), near_y = clamp(tap_y, 0, height - 1);
    if (!edge_padding && (near_x != tap_x || near_y != tap_y)) continue;
    for (int in = 0; in < channels; ++in) {
      sum += weights[in * side * side + tap] * input[(near_y * width + near_x) * channels + in];
    }
  }
  return sum;
}

float read_operand(global const float* operand, int channels, int pixel, int out) {
  if (channels == 0) return 0;
  return operand[channels == 1 ? pixel : pixel * channels + out];
}

kernel void run(FIRST_ROW_ID, LAYER_INPUTS(global const float*), global void* output,
                global const float* weights, global const float* constants, STRIP_PARAMETERS) {
  const Strip strip = STRIP;
  const int x = get_global_id(0), y = ROW_ID, out = get_global_id(2);
  if (x >= width || y >= height) return;

  const Stages stages = load_stages(constants, out);
  float sum = stages.bias;
#define ADD_TERM(tensor, T)                                                                 \
  sum += convolve(tensor, weights + out * T##_CHANNELS * T##_SIDE * T##_SIDE, T##_CHANNELS, \
                  T##_SIDE, T##_EDGE_PADDING, x, y, width, height);                         \
  weights += OUT_CHANNELS * T##_CHANNELS * T##_SIDE * T##_SIDE;
  EACH_TERM(ADD_TERM)

  const int pixel = y * width + x;
#define READ(tensor, T) read_operand(tensor, T##_CHANNELS, pixel, out)
  const float value = finish(&stages, sum, OPERANDS(READ));
  if (!IS_EXIT) {
    ((global float*)output)[pixel * OUT_CHANNELS + out] = value;
  } else if (is_kept(strip, x, y)) {
    const int index = picture_index(strip, x, y) + out / 2 * 2 * width + out % 2;
    write_sample(output, index, max_code, value * max_code);
  }
}
