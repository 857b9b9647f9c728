#define INLINE __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("nounroll")

// A launch may be made a few rows at a time. The first is an argument, not a global offset, for
// which PoCL would compile each kernel again in mid-stream.
#define FIRST_ROW_ID int first_row_id
#define ROW_ID (first_row_id + (int)get_global_id(1))

// A frame's samples are bytes, or pairs of bytes when the largest code is above 255.

float read_sample(global const uchar* samples, int index, int max_code) {
  return max_code > 255 ? ((global const ushort*)samples)[index] : samples[index];
}

// Codes are multiples of the lowest bit of `max_code`: 64 in P010, and 1 in most formats.
#define HALF_STEP(max_code) (0.5f * ((max_code) & -(max_code)))
#define AT_LEAST(value, low) ((value) > (low) ? (value) : (low))
#define AT_MOST(value, high) ((value) < (high) ? (value) : (high))

// The nearest code, as an int or a vector of them.
#define NEAREST_CODE(Int, code, max_code)                                                    \
  (convert_##Int(AT_MOST(AT_LEAST((code) + HALF_STEP(max_code), 0.0f), (float)(max_code))) & \
   (max_code))

void write_sample(global uchar* samples, int index, int max_code, float code) {
  const int rounded = NEAREST_CODE(int, code, max_code);
  if (max_code > 255) {
    ((global ushort*)samples)[index] = rounded;
  } else {
    samples[index] = rounded;
  }
}

// A frame runs through the network in one strip of rows, or in several that overlap.
typedef struct {
  int width, height;
  int top;                   // the frame's row that is the strip's row 0
  int keep_first, keep_end;  // the strip's rows that go into the picture
  int max_code;
} Strip;

// Scalars, because drivers disagree on how a struct is passed to a kernel.
#define STRIP_PARAMETERS int width, int height, int top, int keep_first, int keep_end, int max_code
#define STRIP \
  { width, height, top, keep_first, keep_end, max_code }

bool is_kept(Strip strip, int x, int y) {
  return x < strip.width && y >= strip.keep_first && y < strip.keep_end;
}

// Where the 2x2 pixels that an input pixel becomes begin in the picture.
int picture_index(Strip strip, int x, int y) { return (strip.top + y) * 4 * strip.width + 2 * x; }

void write_phases(global uchar* picture, Strip strip, int x, int y, float4 phases) {
  if (!is_kept(strip, x, y)) return;
  const float4 codes = phases * (float)strip.max_code;
  const int4 rounded = NEAREST_CODE(int4, codes, strip.max_code);
  const int upper = picture_index(strip, x, y) / 2, lower = upper + strip.width;
  if (strip.max_code > 255) {
    ((global ushort2*)picture)[upper] = convert_ushort2(rounded.lo);
    ((global ushort2*)picture)[lower] = convert_ushort2(rounded.hi);
  } else {
    ((global uchar2*)picture)[upper] = convert_uchar2(rounded.lo);
    ((global uchar2*)picture)[lower] = convert_uchar2(rounded.hi);
  }
}

// The chroma kernels make output column j from source columns j/2 - 2 .. j/2 + 2, and rows
// likewise; chroma_filter.h gives the order of the taps. Widths count samples: `step` is 2 where U
// and V alternate in one plane, and 1 otherwise. Dimension 2 is the plane.
#define CHROMA_PARAMETERS                                                                 \
  global const uchar *source, global uchar *picture, int source_start, int picture_start, \
      int width, int height, int out_width, int out_height, int step, int max_code,       \
      float4 even_columns, float4 odd_columns, float4 even_rows, float4 odd_rows

// The nearest sample of the same colour that lies inside the row.
int column_inside(int x, int width, int step) {
  return x < 0 ? x & (step - 1) : (x < width ? x : width - step + (x & (step - 1)));
}
