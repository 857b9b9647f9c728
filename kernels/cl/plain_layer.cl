// Any layer. Weights are [out][in][row][column].

kernel void run(global const float* input, global const float* residual, global void* output,
                global const float* weights, global const float* constants, STRIP_PARAMETERS) {
  const Strip strip = STRIP;
  const int x = get_global_id(0), y = get_global_id(1), out = get_global_id(2);
  if (x >= width || y >= height) return;

  const Stages stages = load_stages(constants, out);
  float sum = stages.bias;
  for (int tap = 0; tap < SIDE * SIDE; ++tap) {
    const int tap_x = x + tap % SIDE - SIDE / 2, tap_y = y + tap / SIDE - SIDE / 2;
    const int near_x = clamp(tap_x, 0, width - 1), near_y = clamp(tap_y, 0, height - 1);
    if (!EDGE_PADDING && (near_x != tap_x || near_y != tap_y)) continue;
    for (int in = 0; in < IN_CHANNELS; ++in) {
      sum += weights[(out * IN_CHANNELS + in) * SIDE * SIDE + tap] *
             input[(near_y * width + near_x) * IN_CHANNELS + in];
    }
  }

  const int pixel = y * width + x;
  const int residual_index = RESIDUAL_CHANNELS == 1 ? pixel : pixel * OUT_CHANNELS + out;
  const float value = finish(&stages, sum, RESIDUAL_CHANNELS ? residual[residual_index] : 0.0f);
  if (!IS_EXIT) {
    ((global float*)output)[pixel * OUT_CHANNELS + out] = value;
  } else if (is_kept(strip, x, y)) {
    const int index = picture_index(strip, x, y) + out / 2 * 2 * width + out % 2;
    write_sample(output, index, max_code, value * max_code);
  }
}
