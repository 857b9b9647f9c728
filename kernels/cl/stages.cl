// What follows a convolution, as in graph.h's Layer. The family defines Value, the values that it
// handles at once, and STAGE_VALUE, which loads their constants.

typedef struct {
  Value bias, early_gain, slope, low, high, shift, late_gain;
} Stages;

// A layer's constants have a row for each stage, of its channels rounded up to 16.
INLINE Stages load_stages(int layer, global const float* constants, int first_channel) {
  global const float* at = constants + layers[layer].first_constant + first_channel;
  const int pitch = (layers[layer].channels + 15) / 16 * 16;
  const Stages stages = {STAGE_VALUE(at),
                         STAGE_VALUE(at + pitch),
                         STAGE_VALUE(at + 2 * pitch),
                         STAGE_VALUE(at + 3 * pitch),
                         STAGE_VALUE(at + 4 * pitch),
                         STAGE_VALUE(at + 5 * pitch),
                         STAGE_VALUE(at + 6 * pitch)};
  return stages;
}

// `value` includes the bias, since each kernel has its own cheapest place to add that.
INLINE Value finish(int layer, const Stages* stages, Value value, Value early, Value factor,
                    Value late) {
  if (layers[layer].early != NONE) value += stages->early_gain * early;
  if (layers[layer].has_slope) value = value < (Value)0 ? value * stages->slope : value;
  if (layers[layer].has_clip) value = value < stages->low ? stages->low : value;
  if (layers[layer].has_clip) value = value > stages->high ? stages->high : value;
  if (layers[layer].has_sigmoid) value = sigmoid(value);
  if (layers[layer].has_shift) value += stages->shift;
  if (layers[layer].factor != NONE) value *= factor;
  if (layers[layer].late != NONE) value += stages->late_gain * late;
  return value;
}

// The last three arguments of finish(), given a macro that reads a tensor.
#define OPERAND(tensor, READ) ((tensor) == NONE ? (Value)0 : READ(tensor))
#define OPERANDS(layer, READ)                                              \
  OPERAND(layers[layer].early, READ), OPERAND(layers[layer].factor, READ), \
      OPERAND(layers[layer].late, READ)
