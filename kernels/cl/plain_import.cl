// Luma codes to the network's input.

kernel void run(global const uchar* frame, global float* output, STRIP_PARAMETERS) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  output[y * width + x] = read_sample(frame, (top + y) * width + x, max_code) / max_code;
}
