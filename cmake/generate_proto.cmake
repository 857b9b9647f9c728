# Protobuf code is generated at build time, because it is tied to the installed protobuf's version.
add_custom_target(generated_sources)

# Adds the code for `proto` to `target`, included as "<folder>/<name>.pb.h". GRPC adds the stubs.
function(ebbscale_generate_proto target proto folder)
  cmake_parse_arguments(arg GRPC "" "" ${ARGN})
  cmake_path(GET proto STEM name)
  cmake_path(GET proto PARENT_PATH source_dir)
  set(out "${PROJECT_BINARY_DIR}/generated/${folder}")
  set(files "${out}/${name}.pb.cc" "${out}/${name}.pb.h")
  set(flags "--cpp_out=${out}")
  if(arg_GRPC)
    list(APPEND files "${out}/${name}.grpc.pb.cc" "${out}/${name}.grpc.pb.h")
    list(APPEND flags "--grpc_out=${out}"
         "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
  endif()
  file(MAKE_DIRECTORY "${out}")
  add_custom_command(
    OUTPUT ${files}
    COMMAND protobuf::protoc ${flags} -I "${source_dir}" "${proto}"
    DEPENDS "${proto}"
    VERBATIM)
  add_custom_target(${target}_generated DEPENDS ${files})
  add_dependencies(${target} ${target}_generated)
  add_dependencies(generated_sources ${target}_generated)
  target_sources(${target} PRIVATE ${files})
  set_source_files_properties(${files} PROPERTIES COMPILE_OPTIONS -w)
endfunction()
