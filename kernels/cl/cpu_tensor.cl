// The cpu family: explicit 16-float vectors, a work-group of one, and no barriers. A work-item
// makes a band of BAND rows, from left to right. There is one for every row all the same, and the
// rest return at once: PoCL hands its threads 64 work-groups at a time, and if that were half of
// the frame, a thread that was interrupted would keep the other waiting.
//
// A tensor is made of vectors, each one cache line, in one of two ways.
//
// A narrow one, of up to MOST_NARROW_CHANNELS, is [row][run][channel], where a run is 16 pixels
// side by side. It has no border, and what lies beyond a row's last pixel is rubbish.
//
// A wide one is [block of 16 channels][row][column]. Columns are rounded up to whole groups of
// Winograd tiles and rows to BAND, with a further BORDER all round, and everything outside the
// picture is zero. Memory is shared between tensors of any size, so each kernel writes those zeros.
//
// With HALF_STORAGE all but the model's inputs are stored as halves; the arithmetic stays float.

typedef float16 Value;
typedef global const void* Tensor;
#define IS_WIDE(channels) ((channels) > MOST_NARROW_CHANNELS)
#define STAGE_VALUE(at) (IS_WIDE(OUT_CHANNELS) ? *(global const float16*)(at) : (float16)(*(at)))
#define BLOCKS(channels) (((channels) + 15) / 16)
#define INLINE __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("nounroll")

// OpenCL's own prefetch() does nothing on PoCL.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address), 0, 2)
#else
#define PREFETCH(address)
#endif

// Vectors at any address. PoCL's vload and vstore move one element at a time.
typedef float16 __attribute__((aligned(4))) LooseFloat16;
typedef ushort16 __attribute__((aligned(2))) LooseUshort16;
typedef uchar16 __attribute__((aligned(1))) LooseUchar16;

#define LOAD_BYTES(at) (*(global const LooseUchar16*)(at))
#define LOAD_PAIRS(at) (*(global const LooseUshort16*)(at))

#if HALF_STORAGE
typedef ushort16 Vector;
#define IN_HALF(is_input) !(is_input)
#define store_vector(at, value) vstorea_half16(value, 0, (global half*)(at))
#else
typedef float16 Vector;
#define IN_HALF(is_input) false
#define store_vector(at, value) (*(at) = (value))
#endif

INLINE float16 load_vector(Tensor tensor, bool is_input, long index) {
  return IN_HALF(is_input) ? vloada_half16(index, (global const half*)tensor)
                           : ((global const float16*)tensor)[index];
}

typedef struct {
  int width, height;
  int pitch;  // in a wide tensor, the pixels from one row to the next
  int plane;  // and from one block to the next
} Geometry;

INLINE Geometry geometry_of(int width, int height) {
  const int pitch = (width + 4 * TILES - 1) / (4 * TILES) * (4 * TILES) + 2 * BORDER;
  const int rows = (height + BAND - 1) / BAND * BAND + 2 * BORDER;
  const Geometry geometry = {width, height, pitch, pitch * rows};
  return geometry;
}

// Where a narrow tensor has a run's first channel.
INLINE int run_index(int channels, int width, int run, int y) {
  return (y * ((width + 15) / 16) + run) * channels;
}

// Of a narrow tensor. Beyond its right or bottom edge, the nearest.
INLINE float load_value(Tensor tensor, int channels, bool is_input, Geometry geometry, int channel,
                        int x, int y) {
  x = min(x, geometry.width - 1);
  y = min(y, geometry.height - 1);
  const long index = 16L * (run_index(channels, geometry.width, x / 16, y) + channel) + x % 16;
  return IN_HALF(is_input) ? vload_half(index, (global const half*)tensor)
                           : ((global const float*)tensor)[index];
}

INLINE int pixel_index(Geometry geometry, int x, int y) {
  return (y + BORDER) * geometry.pitch + x + BORDER;
}

// A band answers for its own rows, and the first and last for the border beyond them too.
void clear_outside(global Vector* tensor, int blocks, Geometry geometry, int band_top) {
  const int end = band_top + BAND + (band_top + BAND >= geometry.height ? BORDER : 0);
  for (int block = 0; block < blocks; ++block) {
    for (int y = band_top == 0 ? -BORDER : band_top; y < end; ++y) {
      global Vector* row = tensor + block * geometry.plane + pixel_index(geometry, 0, y);
      const int filled = y >= 0 && y < geometry.height ? geometry.width : 0;
      for (int x = -BORDER; x < 0; ++x) row[x] = 0;
      for (int x = filled; x < geometry.pitch - BORDER; ++x) row[x] = 0;
    }
  }
}

INLINE float16 sigmoid(float16 value) { return 1 / (1 + exp(-value)); }

INLINE float16 read_samples(global const uchar* samples, int index, int max_code) {
  return max_code > 255 ? convert_float16(LOAD_PAIRS(samples + 2 * index))
                        : convert_float16(LOAD_BYTES(samples + index));
}

// Writes the first `count` of 16 codes.
INLINE void write_samples(global uchar* samples, int index, int max_code, float16 codes,
                          int count) {
  if (count >= 16) {
    const int16 rounded = NEAREST_CODE(int16, codes, max_code);
    if (max_code > 255) {
      *(global LooseUshort16*)(samples + 2 * index) = convert_ushort16(rounded);
    } else {
      *(global LooseUchar16*)(samples + index) = convert_uchar16(rounded);
    }
  } else {
    float each[16];
    vstore16(codes, 0, each);
    for (int i = 0; i < count; ++i) write_sample(samples, index + i, max_code, each[i]);
  }
}
