// The input is Android's packages.list. Only a line that names the app and the uid lets it in, and
// nothing else of the file reaches the log.
#include <algorithm>

#include "daemon/rpc/access.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using ebbscale::tests::require;
  const std::string list(data, data + size);
  const ebbscale::daemon::Access access({}, {"com.termux"},
                                        ebbscale::tests::scratch().write("packages.list", list));
  const auto refusal = access.refusal(10123);
  const bool listed = ("\n" + list).find("\ncom.termux 10123 ") != std::string::npos;
  require(listed == !refusal, "the app is let in just when it is listed");
  require(std::ranges::all_of(refusal.value_or(""), [](char c) { return c >= ' ' && c <= '~'; }),
          "the refusal is one line of text");
  return 0;
}
