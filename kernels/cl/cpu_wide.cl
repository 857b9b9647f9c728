// What the kernels between two wide tensors share. They hold 16 channels in a vector.

// An operand's channels at a pixel, which may lie beyond the picture but not beyond a wide tensor.
INLINE float16 wide_operand(const Stored* stored, global const uchar* frame, Strip strip,
                            int tensor, int block, int x, int y) {
  const Geometry geometry = geometry_of(strip.width, strip.height);
  if (tensors[tensor].channels > 1)
    return load_vector(stored[tensor], block * geometry.plane + pixel_index(geometry, x, y));
  x = min(x, strip.width - 1);
  y = min(y, strip.height - 1);
  if (IS_LUMA(tensor)) return read_luma(frame, strip, x, y);
  const long index = 16L * run_index(1, strip.width, x / 16, y) + x % 16;
  return IN_HALF(tensors[tensor].is_input) ? vload_half(index, (global const half*)stored[tensor])
                                           : ((global const float*)stored[tensor])[index];
}

#define WIDE_OPERAND(tensor) wide_operand(stored, frame, strip, tensor, block, x, y)
