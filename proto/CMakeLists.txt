find_package(OpenSSL REQUIRED)  # which gRPC depends on
add_library(ebbscale_proto STATIC proof.cc settings.cc shared_slots.cc unix_socket.cc)
set_target_properties(ebbscale_proto PROPERTIES POSITION_INDEPENDENT_CODE ON)  # for libebbscale
target_link_libraries(ebbscale_proto PUBLIC ebbscale_options gRPC::grpc++ protobuf::libprotobuf
                      PRIVATE OpenSSL::Crypto)
ebbscale_generate_proto(ebbscale_proto "${CMAKE_CURRENT_SOURCE_DIR}/ebbscale.proto" proto GRPC)
