// State files whose checksum is right but whose content is not, as after an edit or a bad build.
#include "daemon/launch/table_file.h"
#include "tests/support/catch.h"
#include "tests/support/restamp.h"
#include "tests/support/scratch_folder.h"

namespace ebbscale::daemon {
namespace {

TEST_CASE("a launch table that cannot be used is ignored") {
  const tests::ScratchFolder folder;
  const TableFile file(folder.path(), {});
  governor::LaunchTable table{.grid = {{5, 50}, {10, 900}, 2, 16}, .curves = {{{}, {}}, {{}, {}}}};
  table.overhead_us.assign(2, {{1, 2}, {3, 4}});
  file.save(table);
  REQUIRE(file.load());

  SECTION("not JSON") { tests::restamp(file.path(), "{"); }
  SECTION("other JSON") { tests::restamp(file.path(), R"({"issue_counts": []})"); }
  SECTION("a curve is missing") {
    table.curves.back().pop_back();
    file.save(table);
  }
  SECTION("a measurement is missing") {
    table.overhead_us.back().back().clear();
    file.save(table);
  }
  SECTION("an axis is empty") {
    table.grid.generation_us.clear();
    file.save(table);
  }
  CHECK(!file.load());
}

}  // namespace
}  // namespace ebbscale::daemon
