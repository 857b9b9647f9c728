#pragma once

#include <string>
#include <string_view>

namespace ebbscale::client {

// Any bytes as text, for an element or a quoted attribute of HTML or SVG.
std::string escaped(std::string_view text);

}  // namespace ebbscale::client
