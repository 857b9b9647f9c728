// The cpu family: explicit 16-float vectors, a work-group of one, and no barriers. A work-item
// makes a band of BAND rows, from left to right. There is one for every row all the same, and the
// rest return at once: PoCL hands its threads 64 work-groups at a time, and if that were half of
// the frame, a thread that was interrupted would keep the other waiting.
//
// A tensor is [block of 16 channels][row][column] of float16, so a pixel of a block is one cache
// line. Columns are rounded up to COLUMN_STEP and rows to BAND, with a further BORDER all round,
// and everything outside the picture is zero, so no convolution checks bounds. Memory is shared
// between tensors of any size, so each kernel writes those zeros itself.
//
// With HALF_STORAGE the pixels are stored as halves; the arithmetic stays float.
//
// The network's input is two planes of single floats with the same geometry: one with zeros
// outside the picture, then one with the edge repeated.

typedef float16 Value;
#define STAGE_VALUE(at) (IS_EXIT ? vload4(0, at).s0000111122223333 : vload16(0, at))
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
typedef float4 __attribute__((aligned(4))) LooseFloat4;
typedef float16 __attribute__((aligned(4))) LooseFloat16;
typedef ushort16 __attribute__((aligned(2))) LooseUshort16;
typedef uchar16 __attribute__((aligned(1))) LooseUchar16;

#if HALF_STORAGE
typedef ushort Element;
typedef ushort16 Pixel;
#define load_element(at) vload_half(0, (global const half*)(at))
#define load_four(at) vload_half4(0, (global const half*)(at))
#define load_pixel(at) vloada_half16(0, (global const half*)(at))
#define store_pixel(at, value) vstorea_half16(value, 0, (global half*)(at))
#else
typedef float Element;
typedef float16 Pixel;
#define load_element(at) (*(global const float*)(at))
#define load_four(at) (*(global const float4*)(at))
#define load_pixel(at) (*(global const float16*)(at))
#define store_pixel(at, value) (*(at) = (value))
#endif

// What the direct and exit kernels read, which may be the network's input.
#if INPUT_IS_INPUT
typedef float Source;
#define PIXEL_ELEMENTS 1
#define load_source(at) (*(at))
#define load_four_sources(at) (float4)(*(at), 0, 0, 0)
#else
typedef Element Source;
#define PIXEL_ELEMENTS 16
#define load_source load_element
#define load_four_sources load_four
#endif

INLINE float16 repeat4(float4 v) { return (float16)(v, v, v, v); }

typedef struct {
  int pitch;  // pixels from one row to the next
  int plane;  // and from one block to the next
} Geometry;

INLINE Geometry geometry_of(int width, int height) {
  const int pitch = (width + COLUMN_STEP - 1) / COLUMN_STEP * COLUMN_STEP + 2 * BORDER;
  const Geometry geometry = {pitch, pitch * ((height + BAND - 1) / BAND * BAND + 2 * BORDER)};
  return geometry;
}

INLINE int pixel_index(Geometry geometry, int x, int y) {
  return (y + BORDER) * geometry.pitch + x + BORDER;
}

// A band answers for its own rows, and the first and last for the border beyond them too.
INLINE int2 rows_of_band(int band_top, int height) {
  return (int2)(band_top == 0 ? -BORDER : band_top,
                band_top + BAND + (band_top + BAND >= height ? BORDER : 0));
}

void clear_outside(global Pixel* block, Geometry geometry, int width, int height, int band_top) {
  const int2 rows = rows_of_band(band_top, height);
  for (int y = rows.x; y < rows.y; ++y) {
    global Pixel* row = block + pixel_index(geometry, 0, y);
    for (int x = -BORDER; x < 0; ++x) row[x] = 0;
    for (int x = y >= 0 && y < height ? width : 0; x < geometry.pitch - BORDER; ++x) row[x] = 0;
  }
}

#ifdef RESIDUAL_CHANNELS
INLINE float16 read_residual(global const float* residual, Geometry geometry, int block,
                             int pixel) {
  if (RESIDUAL_CHANNELS == 0) return 0;
  if (RESIDUAL_IS_INPUT) return residual[pixel];
  global const Pixel* pixels = (global const Pixel*)residual;
  if (RESIDUAL_CHANNELS == 1) return load_element(pixels + pixel);
  return load_pixel(pixels + block * geometry.plane + pixel);
}
#endif

INLINE float16 read_samples(global const uchar* samples, int index, int max_code) {
  return max_code > 255 ? convert_float16(*(global const LooseUshort16*)(samples + 2 * index))
                        : convert_float16(*(global const LooseUchar16*)(samples + index));
}

// Writes the first `count` of 16 codes.
INLINE void write_samples(global uchar* samples, int index, int max_code, float16 codes,
                          int count) {
  if (count >= 16) {
    const int16 rounded = convert_int16(CLAMPED_CODE(codes, max_code));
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
