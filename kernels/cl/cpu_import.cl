// Luma codes to the network's input; cpu_tensor.cl describes its two planes.

kernel void run(global const uchar* frame, global float* output, STRIP_PARAMETERS) {
  const Geometry geometry = geometry_of(width, height);
  const float scale = 1.0f / max_code;
  const int band_top = get_global_id(1);
  if (band_top % BAND != 0) return;
  const int2 rows = rows_of_band(band_top, height);
  for (int y = rows.x; y < rows.y; ++y) {
    const int first = (top + clamp(y, 0, height - 1)) * width;
    const float inside = y >= 0 && y < height ? 1 : 0;
    global float* zeros = output + pixel_index(geometry, 0, y);
    global float* edges = zeros + geometry.plane;
    for (int x = -BORDER; x < geometry.pitch - BORDER;) {
      if (x >= 0 && x + 16 <= width) {
        const float16 luma = scale * read_samples(frame, first + x, max_code);
        *(global LooseFloat16*)(edges + x) = luma;
        *(global LooseFloat16*)(zeros + x) = luma * inside;
        x += 16;
      } else {
        edges[x] = scale * read_sample(frame, first + clamp(x, 0, width - 1), max_code);
        zeros[x] = x >= 0 && x < width ? edges[x] * inside : 0;
        x += 1;
      }
    }
  }
}
