# shellcheck shell=bash
# Sourced by the scripts: installs what they need. It leaves the shell in the project's root.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

# Two scripts may run at once, and then install in turns.
in_turn() {
  mkdir -p build
  flock build/install.lock "$@"
}

# need_packages NAME...: installs those of these Debian packages that are missing.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    printf 'This is not Debian or Ubuntu. If a step fails, install your equivalents of:\n' >&2
    printf '%s\n' "$*" | fold -sw 90 | sed 's/^/  /' >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status} ' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  in_turn "${as_root[@]}" apt-get update -qq >&2
  in_turn "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# need_python REQUIREMENTS: installs them in build/venv, and puts that first on the PATH.
need_python() {
  need_packages python3-venv
  in_turn sh -c '[ -x build/venv/bin/pip ] || python3 -m venv build/venv'
  in_turn build/venv/bin/pip install --quiet --disable-pip-version-check --no-compile -r "$1" >&2
  PATH=$PWD/build/venv/bin:$PATH
}

need_build_packages() {
  need_packages g++ cmake ninja-build pkgconf opencl-headers ocl-icd-opencl-dev pocl-opencl-icd \
    libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc libspdlog-dev \
    libonnx-dev libavformat-dev libavcodec-dev libavfilter-dev libavutil-dev libswscale-dev \
    libcli11-dev libtomlplusplus-dev nlohmann-json3-dev libeigen3-dev libssl-dev libmicrohttpd-dev
}
