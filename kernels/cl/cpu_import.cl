// Luma codes to the network's input.

kernel void run(FIRST_ROW_ID, global const uchar* frame, global float16* output, STRIP_PARAMETERS) {
  const int y = ROW_ID, first = (top + y) * width;
  const float scale = 1.0f / max_code;
  output += run_index(1, width, 0, y);
  int x = 0;
  for (; x + 16 <= width; x += 16)
    output[x / 16] = scale * read_samples(frame, first + x, max_code);
  for (; x < width; ++x)
    ((global float*)output)[x] = scale * read_sample(frame, first + x, max_code);
}
