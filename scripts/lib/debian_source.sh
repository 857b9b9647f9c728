# shellcheck shell=bash
# Sourced by the scripts that build Debian's libraries again, in ways that Debian does not.

# need_source FOLDER PACKAGE...: unpacks their source in FOLDER/source, once.
need_source() {
  [[ -d $1/source ]] && return
  need_packages dpkg-dev
  local apt=$1/apt
  local options=(-qq -o Dir::State="$apt" -o Dir::Cache="$apt" -o Dir::Etc::SourceList="$apt/list"
    -o Dir::Etc::SourceParts=/dev/null -o APT::Sandbox::User="$(id -un)")
  mkdir -p "$apt/lists/partial" "$1/draft"
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' \
    'Component: main' | sort -u >"$apt/list"
  apt-get "${options[@]}" update
  (cd "$1/draft" && apt-get "${options[@]}" source "${@:2}")
  mv "$1/draft" "$1/source"
}
