add_library(ebbscale_proto STATIC unix_socket.cc)
target_link_libraries(ebbscale_proto PUBLIC ebbscale_options gRPC::grpc++ protobuf::libprotobuf)
ebbscale_generate_proto(ebbscale_proto "${CMAKE_CURRENT_SOURCE_DIR}/ebbscale.proto" proto GRPC)
