find_package(OpenSSL REQUIRED)  # which gRPC depends on
add_library(ebbscale_proto STATIC proof.cc unix_socket.cc)
target_link_libraries(ebbscale_proto PUBLIC ebbscale_options gRPC::grpc++ protobuf::libprotobuf
                      PRIVATE OpenSSL::Crypto)
ebbscale_generate_proto(ebbscale_proto "${CMAKE_CURRENT_SOURCE_DIR}/ebbscale.proto" proto GRPC)
