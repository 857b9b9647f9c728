// The pyramids of the cpu and gpu families. 16x4 pixels of the base make 8x2 and 4x1 of the levels
// above, and a work-item does that for every get_global_size(0)th such piece of its rows.

INLINE ushort16 coarse_row(global const uchar* frame, int x, int y, int width, int height,
                           int max_code) {
  const int row = clamp(y, 0, height - 1) * width;
  if (x + 15 < 0 || x >= width) return (ushort)coarse_sample(frame, x, y, width, height, max_code);
  if (x + 16 > width) {
    ushort each[16];
    for (int i = 0; i < 16; ++i) each[i] = coarse_sample(frame, x + i, y, width, height, max_code);
    return vload16(0, each);
  }
  if (max_code <= 255) return convert_ushort16(LOAD_BYTES(frame + row + x));
  const ushort16 codes =
      LOAD_PAIRS((global const ushort*)frame + row + x) >> (ushort)(24 - clz(max_code));
  return codes > (ushort)255 ? (ushort16)255 : codes;
}

kernel void run(FIRST_ROW_ID, PYRAMID_PARAMETERS) {
  open_the_vote(votes, has_history, ROW_ID);
  const Level base = level_of(0, width, height), middle = level_of(1, width, height);
  const Level top = level_of(2, width, height);
  const int y = 4 * ROW_ID, which = get_global_id(2);
  if (y >= base.rows) return;
  pyramids += which * level_of(LEVELS, width, height).start;

  for (int x = 16 * get_global_id(0); x < base.pitch; x += 16 * get_global_size(0)) {
    ushort8 squares[2] = {(ushort8)0, (ushort8)0};
    UNROLL for (int j = 0; j < 4; ++j) {
      const ushort16 row = coarse_row(which ? last_frame : frame, x - MARGIN, y + j - MARGIN, width,
                                      height, max_code);
      *(global uchar16*)(pyramids + (y + j) * base.pitch + x) = convert_uchar16(row);
      squares[j / 2] += row.even + row.odd;
    }
    UNROLL for (int j = 0; j < 2; ++j) {
      *(global uchar8*)(pyramids + middle.start + (y / 2 + j) * middle.pitch + x / 2) =
          convert_uchar8((squares[j] + (ushort)2) >> (ushort)2);
    }
    const ushort8 both = squares[0] + squares[1];
    *(global uchar4*)(pyramids + top.start + y / 4 * top.pitch + x / 4) =
        convert_uchar4((both.even + both.odd + (ushort)8) >> (ushort)4);
  }
}
