// The plain family: one output value a work-item, and nothing that a compiler could get wrong.
// A tensor is a buffer of [row][column][channel] floats.

typedef float Value;
typedef global const float* Stored;
#define STAGE_VALUE(at) (*(at))

float sigmoid(float value) { return 1 / (1 + exp(-value)); }
