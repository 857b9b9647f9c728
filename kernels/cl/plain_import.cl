// Luma codes to the network's input.

kernel void run(FIRST_ROW_ID, global const uchar* frame, global float* output, STRIP_PARAMETERS) {
  const int x = get_global_id(0), y = ROW_ID;
  if (x >= width || y >= height) return;
  output[y * width + x] = read_sample(frame, (top + y) * width + x, max_code) / max_code;
}
