#pragma once

namespace ebbscale::proto {

// From version 2.5 on, CLI11 would fill the examples in `--help` as if they were prose.
template <class Formatter>
void keep_examples_as_written(Formatter& help) {
  if constexpr (requires { help.enable_footer_formatting(false); }) {
    help.enable_footer_formatting(false);
  }
}

}  // namespace ebbscale::proto
