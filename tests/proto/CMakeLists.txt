ebbscale_test(pixels_test ebbscale_kernels chroma_test.cc packing_test.cc ../kernels/samples.cc)
