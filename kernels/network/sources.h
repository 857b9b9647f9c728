#pragma once

#include <string_view>

namespace ebbscale::kernels {

// The text of a file in cl/, which the build embeds.
std::string_view kernel_source(std::string_view file);

}  // namespace ebbscale::kernels
