// The layers that a kernel computes, as graph/chain.h has them. The tables are constants, so once a
// kernel's functions are inlined, every look-up in them is done by the compiler. Mesa's does that
// only for `layers[i].field`: through a pointer it folds nothing, and takes minutes over a kernel.
//
// Tensors go by number: first STORED that are arguments; up to SOURCES, the frame's luma, which is
// read from the frame itself; and then the output of each of the LAYERS.

#define NONE (-1)
#define TERMS 3
#define OUTPUT_OF(layer) (SOURCES + (layer))
#define IS_LUMA(tensor) ((tensor) >= STORED && (tensor) < SOURCES)

typedef struct {
  int channels, is_input, edge_padding;
  int reach;  // how far from a pixel of the last layer it is read
} TensorShape;

// A term that a layer lacks has no channels.
typedef struct {
  int tensor, channels, side;
} Term;

typedef struct {
  Term terms[TERMS];
  int channels;
  int early, factor, late;  // a tensor, or NONE
  int has_slope, has_clip, has_sigmoid, has_shift;
  int first_constant;
} Layer;

constant TensorShape tensors[] = TENSOR_TABLE;
constant Layer layers[] = LAYER_TABLE;

// DO(0) DO(1) and so on, `count` times.
#define EACH(count, DO) EACH_EXPANDED(count, DO)
#define EACH_EXPANDED(count, DO) EACH_##count(DO)
#define EACH_0(DO)
#define EACH_1(DO) DO(0)
#define EACH_2(DO) EACH_1(DO) DO(1)
#define EACH_3(DO) EACH_2(DO) DO(2)
#define EACH_4(DO) EACH_3(DO) DO(3)
#define EACH_5(DO) EACH_4(DO) DO(4)
#define EACH_6(DO) EACH_5(DO) DO(5)
#define EACH_7(DO) EACH_6(DO) DO(6)
#define EACH_8(DO) EACH_7(DO) DO(7)

// The family defines Stored, the type of a tensor that is an argument.
#define STORED_PARAMETER(number) Stored stored##number,
#define STORED_ARGUMENT(number) stored##number,
#define CHAIN_PARAMETERS(Output, Weights)                                                   \
  EACH(STORED, STORED_PARAMETER)                                                            \
  global const uchar *frame, Output output, Weights weights, global const float *constants, \
      int compute_units, STRIP_PARAMETERS

// From 0 to 1, at a pixel of the strip. It goes by bytes, so that it needs no branch.
float read_luma(global const uchar* frame, Strip strip, int x, int y) {
  const int deep = strip.max_code > 255;
  global const uchar* first = frame + ((strip.top + y) * strip.width + x << deep);
  return (first[0] | first[deep] << 8 * deep) * (1.0f / strip.max_code);
}
