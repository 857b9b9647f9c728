// Which daemon the user asked for.
#pragma once

#include <string>

namespace ebbscale::client {

struct Destination {
  std::string address;
  std::string serial;  // of a phone; the address comes first
};

}  // namespace ebbscale::client
