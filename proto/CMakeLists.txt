# The part that needs no gRPC, for the kernels.
add_library(ebbscale_pixels STATIC chroma.cc chroma_filter.cc packing.cc)
target_link_libraries(ebbscale_pixels PUBLIC ebbscale_options)
# GCC vectorises these loops only at -O3.
set_source_files_properties(chroma.cc packing.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

find_package(OpenSSL REQUIRED)  # which gRPC depends on
add_library(ebbscale_proto STATIC proof.cc settings.cc shared_slots.cc unix_socket.cc)
# For libebbscale.
set_target_properties(ebbscale_pixels ebbscale_proto PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(ebbscale_proto PUBLIC ebbscale_pixels gRPC::grpc++ protobuf::libprotobuf
                      PRIVATE OpenSSL::Crypto)
ebbscale_generate_proto(ebbscale_proto "${CMAKE_CURRENT_SOURCE_DIR}/ebbscale.proto" proto GRPC)
