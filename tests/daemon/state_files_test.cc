// State files whose checksum is right but whose content is not, as after an edit or a bad build.
#include "daemon/heat/limits_file.h"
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

TEST_CASE("a learnt limit is as old as its file, whose format is the release's") {
  const tests::ScratchFolder folder;
  governor::PlannerSettings settings;
  keep_learnt_limits(settings, folder.path(), "a phone");
  settings.on_learning({.skin_c = 38.5});
  const std::filesystem::path file = *std::filesystem::directory_iterator(folder.path());
  tests::restamp(file, "skin_c 37.00\n");
  last_write_time(file, last_write_time(file) - std::chrono::days(5));

  keep_learnt_limits(settings, folder.path(), "a phone");
  CHECK(settings.learnt.skin_c == 37);
  CHECK(settings.learnt.until / std::chrono::days(1) == Approx(2).margin(0.01));
}

}  // namespace
}  // namespace ebbscale::daemon
