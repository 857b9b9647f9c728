// Bicubic chroma. A work-item makes the 2x2 samples that one source sample becomes, one by one.

kernel void run(FIRST_ROW_ID, CHROMA_PARAMETERS) {
  const int x = get_global_id(0), y = ROW_ID, plane = get_global_id(2);
  if (x >= width || y >= height) return;

  for (int phase = 0; phase < 4; ++phase) {
    const int right = phase % 2, below = phase / 2;
    const int out_x = (x / step * 2 + right) * step + x % step, out_y = 2 * y + below;
    if (out_x >= out_width || out_y >= out_height) continue;
    float across[4], down[4];
    vstore4(right ? odd_columns : even_columns, 0, across);
    vstore4(below ? odd_rows : even_rows, 0, down);
    float sum = 0;
    for (int tap = 0; tap < 16; ++tap) {
      const int row = plane * height + clamp(y + below + tap / 4 - 2, 0, height - 1);
      const int column = column_inside(x + (right + tap % 4 - 2) * step, width, step);
      sum += down[tap / 4] * across[tap % 4] *
             read_sample(source, source_start + row * width + column, max_code);
    }
    const int index = picture_start + (plane * out_height + out_y) * out_width + out_x;
    write_sample(picture, index, max_code, sum);
  }
}
