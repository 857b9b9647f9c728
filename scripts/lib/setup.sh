# shellcheck shell=bash
# Sourced by the scripts: installs what they need. It leaves the shell in the project's root.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

client_packages=(g++ cmake ninja-build pkgconf libgrpc++-dev libprotobuf-dev protobuf-compiler
  protobuf-compiler-grpc libssl-dev libavformat-dev libavcodec-dev libavfilter-dev libavutil-dev
  libswscale-dev libmicrohttpd-dev libfmt-dev libcli11-dev nlohmann-json3-dev)
daemon_packages=(opencl-headers ocl-icd-opencl-dev pocl-opencl-icd libspdlog-dev libonnx-dev
  libtomlplusplus-dev libeigen3-dev zip)

in_termux() { [[ -v TERMUX_VERSION ]]; }

need_computer() {
  in_termux || return 0
  echo "$0 needs a Linux computer. In Termux, scripts/build builds the client, and" \
    "docs/android.md says how to get the daemon." >&2
  exit 1
}

# Two scripts may run at once, and then install in turns.
in_turn() {
  mkdir -p build
  flock build/install.lock "$@"
}

# find_missing NAME...: sets the array `missing` to those of these packages that are not installed.
find_missing() {
  local package
  missing=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status} ' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
}

# need_termux_packages NAME...: installs those of these Termux packages that are missing.
need_termux_packages() {
  local missing
  find_missing "$@"
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  pkg install -y "${missing[@]}" >&2
}

# need_packages NAME...: installs those of these Debian packages that are missing.
need_packages() {
  need_computer
  if ! command -v apt-get >/dev/null; then
    printf 'This is not Debian or Ubuntu. If a step fails, install your equivalents of:\n' >&2
    printf '%s\n' "$*" | fold -sw 90 | sed 's/^/  /' >&2
    return
  fi
  local missing as_root=()
  find_missing "$@"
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

need_client_packages() {
  if in_termux; then
    # libgrpc has grpc_cpp_plugin, and protobuf has protoc.
    need_termux_packages clang cmake ninja pkg-config libgrpc libprotobuf protobuf openssl ffmpeg \
      libmicrohttpd fmt cli11 nlohmann-json
  else
    need_packages "${client_packages[@]}"
  fi
}

need_build_packages() {
  need_packages "${client_packages[@]}" "${daemon_packages[@]}" libgstreamer-plugins-base1.0-dev
}
