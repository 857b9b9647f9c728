// The gpu family, laid out for Adreno, whose texture cache is its fast way to memory.
//
// A tensor is a 2D image of four channels a texel. Its slices of four channels lie one below the
// other, so slice s of row y is image row s * height + y. Images are shared between tensors and can
// be larger than one; to read a zero from beyond an edge, a kernel asks for coordinate -1.
//
// Nothing here calls fma(): Adreno has no fused multiply-add, and imitates one 25 times slower.

#if HALF_ARITHMETIC
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half4 Value;
#define read_texel read_imageh
#define write_texel write_imageh
#define to_value convert_half4
#define to_floats convert_float4
#else
typedef float4 Value;
#define read_texel read_imagef
#define write_texel write_imagef
#define to_value
#define to_floats
#endif

#define Stored read_only image2d_t
#define STAGE_VALUE(at) to_value(vload4(0, at))
#define SLICES(channels) (((channels) + 3) / 4)

#define LOAD_BYTES(at) vload16(0, at)
#define LOAD_PAIRS(at) vload16(0, at)

float8 read_eight(global const uchar* samples, int index, int max_code) {
  return max_code > 255 ? convert_float8(vload8(0, (global const ushort*)samples + index))
                        : convert_float8(vload8(0, samples + index));
}

Value sigmoid(Value value) { return to_value(1 / (1 + exp(-to_floats(value)))); }

constant sampler_t zero_outside =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
