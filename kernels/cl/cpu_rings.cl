// Where cpu_chain.cl keeps its tensors: of each, only the last few rows of one tile of COLUMNS
// columns, in a ring in private memory that stays in the cache. Sources are copied into rings with
// their padding, whatever their layout, and the last layer's ring is copied out. Both go by pieces
// of 8 pixels.

#define PIECE 8
#define PITCH (COLUMNS + 2 * LANES)  // with a margin on either side
#define PADDING 2                    // of the widest kernel

// A ring is [row % rows][channel][PITCH].
typedef struct {
  int start, rows;
  int early_bands;  // how many of its bands the first band of output needs, besides its own
} Ring;

constant Ring rings[] = RING_TABLE;

typedef struct {
  float* memory;
  const Stored* sources;
  global void* output;
  Strip strip;
  int left, columns;             // in the strip; `columns` are computed
  int first_column, end_column;  // those that it answers for
} Tile;

// At the tile's first column. Rows may lie above the strip, by less than the offset here.
INLINE float* ring_row(const Tile* tile, int tensor, int y) {
  const uint row = (uint)(y + 64 * rings[tensor].rows) % rings[tensor].rows;
  return tile->memory + rings[tensor].start + row * tensors[tensor].channels * PITCH + LANES;
}

// Gives a row what lies beyond the strip's edges.
INLINE void pad_row(const Tile* tile, int tensor, int y) {
  const bool repeats = tensors[tensor].edge_padding;
  const bool blank = !repeats && (y < 0 || y >= tile->strip.height);
  const int end = tile->strip.width - tile->left;
  const bool at_left = tile->left == 0, at_right = end < tile->columns + PADDING;
  if (!blank && !at_left && !at_right) return;
  float* line = ring_row(tile, tensor, y);
  ROLLED for (int c = 0; c < tensors[tensor].channels; ++c, line += PITCH) {
    if (blank) {
      ROLLED for (int i = -1; i <= COLUMNS / LANES; ++i)((Value*)line)[i] = 0;
    }
    UNROLL for (int i = 0; i < PADDING; ++i) {
      if (at_left) line[-1 - i] = repeats ? line[0] : 0;
      if (at_right) line[end + i] = repeats ? line[end - 1] : 0;
    }
  }
}

INLINE void transpose(float8* v) {
  float8 pairs[8], fours[8];
  UNROLL for (int i = 0; i < 8; i += 2) {
    pairs[i] = (float16)(v[i], v[i + 1]).s08194c5d;
    pairs[i + 1] = (float16)(v[i], v[i + 1]).s2a3b6e7f;
  }
  UNROLL for (int i = 0; i < 8; i += 2) {
    const float16 both = (float16)(pairs[i / 4 * 4 + i / 2 % 2], pairs[i / 4 * 4 + i / 2 % 2 + 2]);
    fours[i] = both.s018945cd;
    fours[i + 1] = both.s23ab67ef;
  }
  UNROLL for (int i = 0; i < 4; ++i) {
    v[i] = (float8)(fours[i].lo, fours[i + 4].lo);
    v[i + 4] = (float8)(fours[i].hi, fours[i + 4].hi);
  }
}

// Where a narrow tensor has 8 pixels of a channel, and a wide one 8 channels of a pixel.
INLINE long piece_index(int channels, Geometry geometry, int channel, int x, int y) {
  if (IS_WIDE(channels))
    return 2L * (channel / 16 * geometry.plane + pixel_index(geometry, x, y)) + channel / 8 % 2;
  return 2L * (run_index(channels, geometry.width, (uint)x / 16, y) + channel) + (uint)x / 8 % 2;
}

// Asks the cache for `count` pixels of a row of a source or of the output, from the tile's column
// x.
INLINE void prefetch_row(const Tile* tile, int tensor, int x, int count, int y) {
  const Geometry geometry = geometry_of(tile->strip.width, tile->strip.height);
  const int channels = tensors[tensor].channels, bytes = IN_HALF(tensors[tensor].is_input) ? 2 : 4;
  global const char* memory = tensor < SOURCES ? tile->sources[tensor] : tile->output;
  x += tile->left;
  if (IS_LUMA(tensor)) {
    PREFETCH(memory + ((tile->strip.top + y) * geometry.width + x << (tile->strip.max_code > 255)));
  } else if (tensor >= SOURCES && IS_EXIT) {
    UNROLL for (int below = 0; below < 2; ++below) {
      const int index = picture_index(tile->strip, x, y) + below * 2 * geometry.width;
      PREFETCH(memory + (index << (tile->strip.max_code > 255)));
    }
  } else {
    const int pixel_bytes = (IS_WIDE(channels) ? 16 : channels) * bytes;
    memory += (long)pixel_bytes * (IS_WIDE(channels) ? pixel_index(geometry, x, y)
                                                     : 16 * run_index(1, geometry.width, 0, y) + x);
    ROLLED for (int block = 0; block < BLOCKS(channels); ++block) {
      UNROLL for (int i = 0; i < count * pixel_bytes; i += 64) PREFETCH(memory + i);
      memory += (long)pixel_bytes * geometry.plane;
    }
  }
}

INLINE void load_luma(const Tile* tile, global const uchar* frame, int first, int end, int y,
                      float* line) {
  const Strip strip = tile->strip;
  int x = first;
  for (; x + 16 <= end; x += 16) {
    *(LooseFloat16*)(line + x) =
        read_samples(frame, (strip.top + y) * strip.width + x, strip.max_code) *
        (1.0f / strip.max_code);
  }
  ROLLED for (; x < end; ++x) line[x] = read_luma(frame, strip, x, y);
}

INLINE void load_row(const Tile* tile, int tensor, int y) {
  const Stored source = tile->sources[tensor];
  const Geometry geometry = geometry_of(tile->strip.width, tile->strip.height);
  const int channels = tensors[tensor].channels, row = clamp(y, 0, geometry.height - 1);
  const bool is_input = tensors[tensor].is_input;
  const int first = max(tile->left - PIECE, 0);
  const int end = min(tile->left + tile->columns + PIECE, geometry.width);
  float* line = ring_row(tile, tensor, y) - tile->left;
  if (IS_LUMA(tensor)) {
    load_luma(tile, source, first, end, row, line);
  } else if (IS_WIDE(channels)) {
    ROLLED for (int c = 0; c < channels; c += 8) {
      ROLLED for (int x = first; x < end; x += PIECE) {
        const long index = piece_index(channels, geometry, c, x, row);
        float8 v[8];
        UNROLL for (int i = 0; i < 8; ++i) v[i] = load_piece(source, false, index + 2 * i);
        transpose(v);
        UNROLL for (int i = 0; i < 8; ++i) {
          if (channels % 8 == 0 || c + i < channels) *(float8*)(line + (c + i) * PITCH + x) = v[i];
        }
      }
    }
  } else {
    ROLLED for (int x = first; x < end; x += PIECE) {
      const long index = piece_index(channels, geometry, 0, x, row);
      UNROLL for (int c = 0; c < channels; ++c) {
        *(float8*)(line + c * PITCH + x) = load_piece(source, is_input, index + 2 * c);
      }
    }
  }
  pad_row(tile, tensor, y);
}

// Two phases make one of the picture's rows.
INLINE void store_picture_rows(const Tile* tile, const float* line, global uchar* picture, int y) {
  const Strip strip = tile->strip;
  if (!is_kept(strip, 0, y)) return;
  ROLLED for (int below = 0; below < 2; ++below, line += 2 * PITCH) {
    const int start = picture_index(strip, 0, y) + below * 2 * strip.width;
    ROLLED for (int x = tile->first_column; x < tile->end_column; x += 16) {
      const float16 even = *(const LooseFloat16*)(line + x),
                    odd = *(const LooseFloat16*)(line + PITCH + x);
      write_in_turns(picture, start + 2 * x, strip.max_code, even * (float)strip.max_code,
                     odd * (float)strip.max_code, 1, 2 * (tile->end_column - x));
    }
  }
}

INLINE void store_row(const Tile* tile, int y) {
  global void* output = tile->output;
  const Geometry geometry = geometry_of(tile->strip.width, tile->strip.height);
  const float* line = ring_row(tile, OUTPUT_OF(LAYERS - 1), y) - tile->left;
  if (IS_EXIT) {
    store_picture_rows(tile, line, output, y);
    return;
  }
  ROLLED for (int block = 0; block < BLOCKS(OUT_CHANNELS); ++block) {
    ROLLED for (int x = tile->first_column; x < tile->end_column; x += PIECE) {
      UNROLL for (int part = 0; part < 1 + IS_WIDE(OUT_CHANNELS); ++part) {
        const int c = 16 * block + 8 * part;
        float8 v[8];
        UNROLL for (int i = 0; i < 8; ++i) {
          const bool exists = OUT_CHANNELS % 16 == 0 || c + i < OUT_CHANNELS;
          v[i] = exists ? *(const float8*)(line + (c + i) * PITCH + x) : (float8)0;
        }
        if (IS_WIDE(OUT_CHANNELS)) transpose(v);
        const long index = piece_index(OUT_CHANNELS, geometry, c, x, y);
        UNROLL for (int i = 0; i < 8; ++i) {
          if (i < OUT_CHANNELS) store_piece(output, index + 2 * i, v[i]);
        }
      }
    }
  }
}
