#include "daemon/rpc/access.h"

#include "proto/apps.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace ebbscale::daemon {
namespace {

using tests::ScratchFolder;

std::string line(const std::string& name, int uid) {
  return name + " " + std::to_string(uid) + " 0 /data/user/0/" + name + " default 3003 0 118\n";
}

TEST_CASE("An app is let in under the uid that it has now") {
  const ScratchFolder folder;
  const auto list = folder.write("list", line("com.termux.x11", 10124) + line("com.termux", 10123));
  const Access access({}, {"com.termux"}, list);
  CHECK(!access.refusal(10123));
  CHECK(access.refusal(10124) == "uid 10124 (com.termux.x11); server.allowed_apps lets apps in");

  folder.write("list", line("org.other", 10123) + line("com.termux", 10200));
  CHECK(access.refusal(10123));
  CHECK(!access.refusal(10200));
  CHECK(Access({}, {}, list).refusal(10200));
}

TEST_CASE("Apps that share a uid come in together") {
  const ScratchFolder folder;
  const auto list = folder.write("list", line("com.termux.api", 10123) + line("com.termux", 10123));
  CHECK(!Access({}, {"com.termux"}, list).refusal(10123));
  CHECK(Access({}, {}, list).refusal(10123) ==
        "uid 10123 (com.termux.api, com.termux); server.allowed_apps lets apps in");
}

TEST_CASE("A name lets in neither another Android user's copy nor a system uid") {
  const ScratchFolder folder;
  const auto list = folder.write("list", line("com.termux", 10123) + line("com.android.nfc", 1027));
  const Access access({1110123}, {"com.termux", "com.android.nfc"}, list);
  CHECK(access.refusal(1010123) == "uid 1010123; server.allowed_uids lets users in");
  CHECK(access.refusal(1027));
  CHECK(!access.refusal(1110123));
}

TEST_CASE("A list that is missing or damaged lets no app in") {
  const ScratchFolder folder;
  const Access access({}, {"com.termux"}, folder.path() / "list");
  CHECK_THAT(access.refusal(10123).value_or(""), ContainsSubstring("cannot read"));
  for (const char* text :
       {"", "com.termux 10123", "com.termux 101234 0\n", "x com.termux 10123 0\n",
        "com.termux\n10123 0\n", "com.termux -10123 0\n"}) {
    folder.write("list", text);
    CHECK(access.refusal(10123));
  }
}

TEST_CASE("A package name is words with dots between") {
  for (const char* name : {"com.termux", "is.xyz.mpv", "a.B_2"})
    CHECK(proto::is_package_name(name));
  for (const char* name : {"", "termux", "com.", ".com", "a..b", "a.2", "a.*", "a.b c", "-a.b"}) {
    CHECK(!proto::is_package_name(name));
  }
}

}  // namespace
}  // namespace ebbscale::daemon
