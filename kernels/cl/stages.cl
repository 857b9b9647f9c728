// What follows a convolution, as in graph.h's Layer. The family defines Value, the values that it
// handles at once, and STAGE_VALUE, which loads their constants.

// Every layer's kernel takes three terms and three operands. Those that it lacks have no channels.
#define LAYER_INPUTS(Tensor) \
  Tensor term0, Tensor term1, Tensor term2, Tensor early, Tensor factor, Tensor late
#define EACH_TERM(DO) DO(term0, TERM0) DO(term1, TERM1) DO(term2, TERM2)

// `constants` has a row for each stage, of the layer's channels rounded up to 16.
#define STAGE_PITCH ((OUT_CHANNELS + 15) / 16 * 16)

typedef struct {
  Value bias, early_gain, slope, low, high, shift, late_gain;
} Stages;

__attribute__((always_inline)) Stages load_stages(global const float* constants,
                                                  int first_channel) {
  global const float* at = constants + first_channel;
  const Stages stages = {STAGE_VALUE(at),
                         STAGE_VALUE(at + STAGE_PITCH),
                         STAGE_VALUE(at + 2 * STAGE_PITCH),
                         STAGE_VALUE(at + 3 * STAGE_PITCH),
                         STAGE_VALUE(at + 4 * STAGE_PITCH),
                         STAGE_VALUE(at + 5 * STAGE_PITCH),
                         STAGE_VALUE(at + 6 * STAGE_PITCH)};
  return stages;
}

// `value` includes the bias, since each kernel has its own cheapest place to add that.
__attribute__((always_inline)) Value finish(const Stages* stages, Value value, Value early,
                                            Value factor, Value late) {
  if (EARLY_CHANNELS) value += stages->early_gain * early;
  if (HAS_SLOPE) value = value < (Value)0 ? value * stages->slope : value;
  if (HAS_CLIP) value = value < stages->low ? stages->low : value;
  if (HAS_CLIP) value = value > stages->high ? stages->high : value;
  if (HAS_SIGMOID) value = sigmoid(value);
  if (HAS_SHIFT) value += stages->shift;
  if (FACTOR_CHANNELS) value *= factor;
  if (LATE_CHANNELS) value += stages->late_gain * late;
  return value;
}

// The last three arguments of finish(), given a macro that reads one.
#define OPERANDS(READ) READ(early, EARLY), READ(factor, FACTOR), READ(late, LATE)
