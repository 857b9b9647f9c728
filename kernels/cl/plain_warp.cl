// A work-item makes one pixel of the moved input, and its four of the moved output.

float sample_at(global const uchar* picture, int width, int height, int max_code, int2 pixel,
                float2 shift) {
  const float2 whole = floor(shift);
  const int2 first = pixel + convert_int2(whole) - (TAPS / 2 - 1);
  float4 taps[TAPS];
  find_taps((shift - whole).xyxy, taps);
  float sum = 0;
  for (int j = 0; j < TAPS; ++j) {
    for (int i = 0; i < TAPS; ++i) {
      const int index =
          clamp(first.y + j, 0, height - 1) * width + clamp(first.x + i, 0, width - 1);
      sum += taps[j].y * taps[i].x * read_sample(picture, index, max_code);
    }
  }
  return sum / max_code;
}

kernel void run(FIRST_ROW_ID, WARP_PARAMETERS(global float*)) {
  const int x = get_global_id(0), y = ROW_ID;
  if (x >= width || y >= height) return;
  const int2 pixel = (int2)(x, top + y);
  const float4 block = blocks[pixel.y / BLOCK * ((width + BLOCK - 1) / BLOCK) + x / BLOCK];
  const bool matched = block.z > 0 && *votes <= 0;

  moved_input[y * width + x] = sample_at(matched ? last_frame : frame, width, frame_height,
                                         max_code, pixel, matched ? block.xy : (float2)0);
  for (int phase = 0; phase < 4; ++phase) {
    const int2 offset = (int2)(phase % 2, phase / 2);
    moved_output[4 * (y * width + x) + phase] =
        matched ? sample_at(last_picture, 2 * width, 2 * frame_height, max_code, 2 * pixel + offset,
                            2 * block.xy)
                : sample_at(frame, width, frame_height, max_code, pixel,
                            0.5f * convert_float2(offset) - 0.25f);
  }
}
