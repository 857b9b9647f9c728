// Luma codes to the network's input, in the first channel. A work-item makes four texels.

kernel void run(FIRST_ROW_ID, global const uchar* frame, write_only image2d_t output,
                STRIP_PARAMETERS) {
  const int first = get_global_id(0) * 4, y = ROW_ID;
  if (y >= height) return;
  const float scale = 1.0f / max_code;
  for (int x = first; x < min(first + 4, width); ++x) {
    const float luma = scale * read_sample(frame, (top + y) * width + x, max_code);
    write_texel(output, (int2)(x, y), to_value((float4)(luma, 0, 0, 0)));
  }
}
