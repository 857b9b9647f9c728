#pragma once

#include <cstdlib>

namespace ebbscale::client {

// Whether this is the phone itself. Termux sets the variable for all that it starts.
inline bool in_termux() { return std::getenv("TERMUX_VERSION") != nullptr; }

}  // namespace ebbscale::client
