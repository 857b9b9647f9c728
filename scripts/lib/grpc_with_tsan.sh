# shellcheck shell=bash
# Sourced by scripts/test. TSan cannot see the locks and atomics of a library that was built without
# it, and would report a race on everything that gRPC hands between its threads.

source scripts/lib/debian_source.sh

# Builds Debian's gRPC and Abseil again with TSan, once, and puts them in front of the installed ones.
need_grpc_with_tsan() {
  need_packages libprotoc-dev
  local folder=$PWD/build/grpc-with-tsan library
  need_source "$folder" grpc abseil
  local flags="-fsanitize=thread -g1 -DNDEBUG -w" source=$folder/source
  cmake -S "$source"/grpc-*/ -B "$folder/build" -G Ninja --log-level=ERROR -DBUILD_SHARED_LIBS=ON \
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" -DCMAKE_CXX_STANDARD=17 \
    -DCMAKE_LIBRARY_OUTPUT_DIRECTORY="$folder/lib" -DABSL_ROOT_DIR="$(echo "$source"/abseil-*/)" \
    -DABSL_PROPAGATE_CXX_STD=ON -DgRPC_{CARES,PROTOBUF,RE2,SSL,ZLIB}_PROVIDER=package \
    -DgRPC_INSTALL=OFF
  cmake --build "$folder/build" --parallel "$(nproc)" --target grpc++
  # Our programs ask for Abseil by the version of Debian 12's.
  for library in "$folder"/lib/libabsl_*.so; do ln -sf "$library" "$library.20220623"; done
  export LD_LIBRARY_PATH=$folder/lib
}
