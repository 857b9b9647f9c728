# shellcheck shell=bash
# Sourced by scripts/check-newest. Debian's and conda-forge's C++ libraries are built with libstdc++,
# and a program that is built with libc++, as a phone's are, cannot be linked with them.

source scripts/lib/debian_source.sh

# need_libraries_with_libcxx FOLDER: builds Debian's again with $CXX and $CXXFLAGS,
# unoptimised, and installs them in FOLDER.
need_libraries_with_libcxx() {
  local folder=$1 library packages=(abseil re2 protobuf grpc fmtlib spdlog tomlplusplus catch2)
  local -x CXXFLAGS="$CXXFLAGS -Wno-missing-template-arg-list-after-template-kw"
  need_source "$folder" "${packages[@]}"
  need_packages make python3-six unicode-data
  PATH=/usr/bin make -s -C "$folder/source/re2"-*/ REBUILD_TABLES=1 \
    re2/{perl_groups,unicode_{casefold,groups}}.cc
  for library in "${packages[@]}"; do
    cmake -S "$folder/source/$library"-*/ -B "$folder/build/$library" -G Ninja --log-level=ERROR \
      -Wno-dev --no-warn-unused-cli -DCMAKE_{INSTALL_PREFIX,PREFIX_PATH}="$folder" \
      -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE="-DNDEBUG -w" -DCMAKE_CXX_STANDARD=17 \
      -D{BUILD_TESTING,RE2_BUILD_TESTING,protobuf_BUILD_TESTS,FMT_TEST,FMT_DOC}=OFF \
      -DABSL_PROPAGATE_CXX_STD=ON -DgRPC_{ABSL,CARES,PROTOBUF,RE2,SSL,ZLIB}_PROVIDER=package \
      -DgRPC_PROTOBUF_PACKAGE_TYPE=CONFIG -DSPDLOG_FMT_EXTERNAL=ON -DSPDLOG_BUILD_EXAMPLE=OFF \
      -DCATCH_BUILD_STATIC_LIBRARY=ON
    cmake --build "$folder/build/$library" --parallel "$(nproc)" --target install
  done
}
