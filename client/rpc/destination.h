// Which daemon the user asked for.
#pragma once

#include <string>

namespace ebbscale::client {

struct Destination {
  std::string address;
};

}  // namespace ebbscale::client
