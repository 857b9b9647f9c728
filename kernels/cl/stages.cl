// What follows a convolution: bias, residual, PReLU, clip and shift, as in graph.h's Layer.
// The family defines Value, the channels that it handles at once, and STAGE_VALUE, which loads one.

// `constants` has a row for each stage, of the layer's channels rounded up to 16.
#define STAGE_PITCH ((OUT_CHANNELS + 15) / 16 * 16)

typedef struct {
  Value bias, gain, slope, low, high, shift;
} Stages;

Stages load_stages(global const float* constants, int first_channel) {
  global const float* at = constants + first_channel;
  const Stages stages = {STAGE_VALUE(at),
                         STAGE_VALUE(at + STAGE_PITCH),
                         STAGE_VALUE(at + 2 * STAGE_PITCH),
                         STAGE_VALUE(at + 3 * STAGE_PITCH),
                         STAGE_VALUE(at + 4 * STAGE_PITCH),
                         STAGE_VALUE(at + 5 * STAGE_PITCH)};
  return stages;
}

// `value` includes the bias, since each kernel has its own cheapest place to add that.
__attribute__((always_inline)) Value finish(const Stages* stages, Value value, Value residual) {
  if (RESIDUAL_CHANNELS && !LATE_RESIDUAL) value += stages->gain * residual;
  if (HAS_SLOPE) value = value < (Value)0 ? value * stages->slope : value;
  if (HAS_CLIP) value = value < stages->low ? stages->low : value;
  if (HAS_CLIP) value = value > stages->high ? stages->high : value;
  if (HAS_SHIFT) value += stages->shift;
  if (RESIDUAL_CHANNELS && LATE_RESIDUAL) value += stages->gain * residual;
  return value;
}
