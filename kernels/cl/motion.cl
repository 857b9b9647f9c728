// From the last frame to the moved pictures, in three steps. docs/models.md defines the result.
//
// The pyramid kernel shrinks this frame and the last to LEVELS levels of 8 bits, each with a margin
// so that no search checks bounds. The search runs once a level, from the top, a work-item to a
// block, and at the base it finds the fraction and votes on whether the scene has changed. The warp
// kernel then makes a strip of both moved pictures. Up to the fraction all is in integers, so every
// device takes the same decisions.

#define WINDOW (BLOCK + 2 * RIM)

typedef struct {
  int pitch, rows;  // with the margins
  int start;        // in a frame's pyramid
  int origin;       // where pixel (0, 0) lies in it
  int2 blocks;
  int first_block;  // in the list of every level's blocks
} Level;

// With `number` = LEVELS, `start` is the size of a pyramid. frames/launch_list.cc counts likewise.
Level level_of(int number, int width, int height) {
  const int2 size = (int2)(width, height);
  const int2 padded = (size + MARGIN - 1) / MARGIN * MARGIN + 2 * MARGIN;
  Level level = {0, 0, 0, 0, (int2)0, 0};
  for (int n = 0; n <= number; ++n) {
    level.start += level.pitch * level.rows;
    level.first_block += level.blocks.x * level.blocks.y;
    level.pitch = padded.x >> n;
    level.rows = padded.y >> n;
    level.blocks = ((size - 1) >> n) / BLOCK + 1;
  }
  level.origin = level.start + (MARGIN >> number) * (level.pitch + 1);
  return level;
}

// Dimension 2 is the frame: 0 for this one. A block is (x, y, has history, unused), and `votes` is
// above 0 if no block has any.
#define PYRAMID_PARAMETERS                                                           \
  global const uchar *frame, global const uchar *last_frame, global uchar *pyramids, \
      global int *votes, int has_history, int width, int height, int max_code
#define WARP_PARAMETERS(Output)                                                                \
  global const uchar *frame, global const uchar *last_frame, global const uchar *last_picture, \
      global const float4 *blocks, global const int *votes, Output moved_input,                \
      Output moved_output, int frame_height, STRIP_PARAMETERS

// Without history, no number of votes can undo the first.
void open_the_vote(global int* votes, int has_history, int row_id) {
  if (get_global_id(0) + row_id + get_global_id(2) == 0) *votes = has_history ? 0 : 1 << 30;
}

// The top 8 bits of the nearest sample inside the frame.
int coarse_sample(global const uchar* frame, int x, int y, int width, int height, int max_code) {
  const int index = clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1);
  if (max_code <= 255) return frame[index];
  return min(((global const ushort*)frame)[index] >> (24 - clz(max_code)), 255);
}

// The sums of one Lucas-Kanade step: products of the derivatives in x, y and time.
typedef struct {
  float xx, yy, xy, xt, yt;
} Products;

#define TAPS 6

// The weights of the samples at -2 to 3, by Lagrange's polynomial, for a fraction in each lane.
INLINE void find_taps(float4 t, float4* taps) {
  const float4 a = t + 2, b = t + 1, d = t - 1, e = t - 2, f = t - 3;
  const float4 ab = a * b, td = t * d, ef = e * f;
  taps[0] = b * td * ef * (-1.0f / 120);
  taps[1] = a * td * ef * (1.0f / 24);
  taps[2] = ab * d * ef * (-1.0f / 12);
  taps[3] = ab * t * ef * (1.0f / 12);
  taps[4] = ab * td * f * (-1.0f / 24);
  taps[5] = ab * td * e * (1.0f / 120);
}
