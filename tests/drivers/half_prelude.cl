// Lets PoCL, which lacks cl_khr_fp16, compile the gpu family's half arithmetic. It rounds as half
// does, though not bit for bit as any one GPU.

#if HALF_ARITHMETIC
typedef _Float16 EmulatedHalf4 __attribute__((ext_vector_type(4)));
#define half4 EmulatedHalf4
#undef convert_half4
#undef convert_float4
#undef read_imageh
#undef write_imageh
#define convert_half4(v) __builtin_convertvector(v, EmulatedHalf4)
#define convert_float4(v) __builtin_convertvector(v, float4)
#define read_imageh(image, sampler, at) convert_half4(read_imagef(image, sampler, at))
#define write_imageh(image, at, v) write_imagef(image, at, convert_float4(v))
#endif
