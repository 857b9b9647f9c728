// The cpu family: explicit vectors, a work-group of one, and no barriers. Layers are made in bands
// of BAND rows.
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

#ifndef HALF_STORAGE
#define HALF_STORAGE 0
#endif

#if LANES == 8
typedef float8 Value;
#else
typedef float16 Value;
#endif
typedef global const void* Stored;
#define IS_WIDE(channels) ((channels) > MOST_NARROW_CHANNELS)
#define STAGE_VALUE(at) (CHANNELS_IN_LANES ? *(global const Value*)(at) : (Value)(*(at)))
#define BLOCKS(channels) (((channels) + 15) / 16)

// OpenCL's own prefetch() does nothing on PoCL.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address), 0, 2)
#else
#define PREFETCH(address)
#endif

// Vectors at any address. PoCL's vload and vstore move one element at a time.
typedef Value __attribute__((aligned(4))) LooseValue;
typedef float16 __attribute__((aligned(4))) LooseFloat16;
typedef float8 __attribute__((aligned(4))) LooseFloat8;
typedef uchar8 __attribute__((aligned(1))) LooseUchar8;
typedef uint16 __attribute__((aligned(2))) LooseUint16;
typedef ushort16 __attribute__((aligned(1))) LooseUshort16;
typedef ushort8 __attribute__((aligned(1))) LooseUshort8;
typedef uint8 __attribute__((aligned(2))) LooseUint8;
typedef uchar16 __attribute__((aligned(1))) LooseUchar16;

#define LOAD_BYTES(at) (*(global const LooseUchar16*)(at))
#define LOAD_PAIRS(at) (*(global const LooseUshort16*)(at))

#if HALF_STORAGE
typedef ushort16 Vector;
#define IN_HALF(is_input) !(is_input)
#define store_vector(at, value) vstorea_half16(value, 0, (global half*)(at))
#define store_piece(tensor, index, value) vstorea_half8(value, index, (global half*)(tensor))
#else
typedef float16 Vector;
#define IN_HALF(is_input) false
#define store_vector(at, value) (*(at) = (value))
#define store_piece(tensor, index, value) (((global float8*)(tensor))[index] = (value))
#endif

// Of a wide tensor.
INLINE float16 load_vector(Stored tensor, long index) {
  return HALF_STORAGE ? vloada_half16(index, (global const half*)tensor)
                      : ((global const float16*)tensor)[index];
}

// Half of a vector.
INLINE float8 load_piece(Stored tensor, bool is_input, long index) {
  return IN_HALF(is_input) ? vloada_half8(index, (global const half*)tensor)
                           : ((global const float8*)tensor)[index];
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

INLINE int pixel_index(Geometry geometry, int x, int y) {
  return (y + BORDER) * geometry.pitch + x + BORDER;
}

// Of rows `first` to `end`. The first and the last rows answer for the border beyond them too.
void clear_outside(global Vector* tensor, int blocks, Geometry geometry, int first, int end) {
  if (end >= geometry.height) end = geometry.plane / geometry.pitch - BORDER;
  for (int block = 0; block < blocks; ++block) {
    for (int y = first == 0 ? -BORDER : first; y < end; ++y) {
      global Vector* row = tensor + block * geometry.plane + pixel_index(geometry, 0, y);
      const int filled = y >= 0 && y < geometry.height ? geometry.width : 0;
      for (int x = -BORDER; x < 0; ++x) row[x] = 0;
      for (int x = filled; x < geometry.pitch - BORDER; ++x) row[x] = 0;
    }
  }
}

INLINE Value sigmoid(Value value) { return 1 / (1 + exp(-value)); }

INLINE float16 read_samples(global const uchar* samples, int index, int max_code) {
  return max_code > 255 ? convert_float16(LOAD_PAIRS(samples + 2 * index))
                        : convert_float16(LOAD_BYTES(samples + index));
}

// Writes the first `count` of 32 codes: `step` from `even`, then `step` from `odd`, and so on.
INLINE void write_in_turns(global uchar* samples, int index, int max_code, float16 even,
                           float16 odd, int step, int count) {
  if (count < 32) {
    const float16 each[] = {even, odd};
    ROLLED for (int i = 0; i < count; ++i) {
      const int lane = step == 1 ? i / 2 : i / 4 * 2 + i % 2;
      write_sample(samples, index + i, max_code, ((const float*)(each + (i & step ? 1 : 0)))[lane]);
    }
    return;
  }
  uint16 first = as_uint16(NEAREST_CODE(int16, even, max_code));
  uint16 second = as_uint16(NEAREST_CODE(int16, odd, max_code));
  if (step == 2) {
    const ulong8 a = as_ulong8(first), b = as_ulong8(second);
    first = as_uint16(a & 0xffffffff | b << 32);
    second = as_uint16(a >> 32 | b >> 32 << 32);
  }
  if (max_code > 255) {
    *(global LooseUint16*)(samples + 2 * index) = first | second << 16;
  } else {
    *(global LooseUshort16*)(samples + index) = convert_ushort16(first | second << 8);
  }
}
