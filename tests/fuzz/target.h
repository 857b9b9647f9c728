// What the fuzz targets share.
#pragma once

#include <spdlog/spdlog.h>

#include <cstdint>
#include <cstdlib>

#include "tests/support/scratch_folder.h"

// libFuzzer calls this with each input. An exception that escapes it is a finding.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace ebbscale::tests {

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "it is not true that %s\n", what);
  std::abort();
}

// One for the whole run. This also silences the log.
inline const ScratchFolder& scratch() {
  static const ScratchFolder folder;
  spdlog::set_level(spdlog::level::off);
  return folder;
}

}  // namespace ebbscale::tests
