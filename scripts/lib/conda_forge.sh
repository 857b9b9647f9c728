# shellcheck shell=bash
# Sourced after setup.sh by the scripts that take newer libraries than Debian's from conda-forge.

if ! command -v micromamba >/dev/null; then
  echo "micromamba is not on the PATH; see https://mamba.readthedocs.io to install it" >&2
  exit 1
fi
newest=$PWD/build/newest

# fetch FOLDER PACKAGE...: installs them in build/newest/FOLDER, unless that has been done.
fetch() {
  [[ -e $newest/$1/fetched ]] && return
  rm -rf "${newest:?}/$1"
  micromamba create --yes --quiet --override-channels -c conda-forge --prefix "$newest/$1" "${@:2}"
  touch "$newest/$1/fetched"
}
