#include "client/phone/weights_files.h"

#include "tests/support/catch.h"

namespace ebbscale::client {
namespace {

using Names = std::set<std::string>;

// A length-delimited protobuf field, of under 16 KiB.
std::string field(int number, const std::string& value) {
  const auto byte = [](std::size_t bits) { return static_cast<char>(bits); };
  const std::string head{byte(number << 3 | 2), byte(value.size() | 0x80), byte(value.size() >> 7)};
  return head + value;
}

std::string entry(const std::string& key, const std::string& value) {
  return field(1, key) + field(2, value);
}

std::string tensor_in(const std::string& file) {
  return field(13, entry("offset", "64")) + field(13, entry("location", file));
}

TEST_CASE("the weights files of initializers and of constant nodes are found") {
  const std::string constant = field(1, field(4, "Constant") + field(5, field(5, tensor_in("c"))));
  const std::string graph = field(5, tensor_in("a/b.data")) + constant;
  CHECK(weights_files(field(7, graph)) == Names{"a/b.data", "c"});
}

TEST_CASE("metadata and raw weights that only look like a location name no file") {
  const std::string metadata = field(14, entry("location", "notes.txt"));
  const std::string raw_weights = field(7, field(5, field(9, tensor_in("notes.txt"))));
  CHECK(weights_files(metadata + raw_weights).empty());
}

TEST_CASE("a model that is cut short names no file") {
  std::string model = field(7, field(5, tensor_in("weights")));
  model.pop_back();
  CHECK(weights_files(model).empty());
}

}  // namespace
}  // namespace ebbscale::client
