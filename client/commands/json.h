// Output for --json. Slow to compile: include it only in this folder.
#pragma once

#include <cstdio>
#include <nlohmann/json.hpp>

namespace ebbscale::client {

using Json = nlohmann::ordered_json;

// One line on stdout. A file name need not be UTF-8, and JSON must.
inline void print_json(const Json& object) {
  std::puts(object.dump(-1, ' ', false, Json::error_handler_t::replace).c_str());
}

template <class T>
Json value_or_null(bool present, const T& value) {
  return present ? Json(value) : Json();
}

}  // namespace ebbscale::client
