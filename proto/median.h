#pragma once

#include <algorithm>
#include <vector>

namespace ebbscale::proto {

// Of at least one value; of an even number, the lower of the middle two.
template <typename Value>
Value median(std::vector<Value> values) {
  const auto middle = values.begin() + (values.size() - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace ebbscale::proto
