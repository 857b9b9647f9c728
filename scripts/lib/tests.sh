# shellcheck shell=bash
# Sourced after setup.sh by the scripts that run the tests.

need_test_packages() {
  need_packages catch2 ffmpeg python3-imageio oclgrind mesa-opencl-icd tmux mpv chromium dpkg-dev \
    file systemd gstreamer1.0-tools gstreamer1.0-plugins-base gir1.2-gst-plugins-base-1.0 python3-gi
  need_python tests/requirements.txt
}

# use_build FOLDER: the one whose programs the tests run.
use_build() { export EBBSCALE_BUILD=$1 POCL_CACHE_DIR=$1/test-state/pocl; }

# run_tests FOLDER PYTEST_OPTION...
run_tests() {
  use_build "$1"
  ctest --test-dir "$1" --output-on-failure --parallel 2
  # A file's tests stay together and in order, since they share fixtures.
  pytest -q -n 2 --dist loadfile "${@:2}"
  # On Android gRPC waits with poll(), and not with epoll.
  GRPC_POLL_STRATEGY=poll pytest -q tests/end_to_end/test_{api_example,concurrency,daemon}.py
}
