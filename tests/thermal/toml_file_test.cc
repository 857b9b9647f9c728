#include "thermal/toml_file.h"

#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace ebbscale::thermal {
namespace {

const std::vector<std::string_view> known_keys = {"governor.policy", "governor.critical_c",
                                                  "models.*"};

// What reading the file's critical_c complains of.
std::string complaint(std::string_view text) {
  const tests::ScratchFolder folder;
  try {
    TomlFile(folder.write("a.toml", text), known_keys).get<double>("governor.critical_c");
  } catch (const ConfigError& error) {
    return std::string(error.what()).substr(folder.path().string().size() + 1);
  }
  return "nothing";
}

TEST_CASE("a file saved on Windows, with a whole number for a real one, is read") {
  const tests::ScratchFolder folder;
  const TomlFile file(folder.write("a.toml",
                                   "\xEF\xBB\xBF[governor]\r\ncritical_c = 90\r\n"
                                   "[models]\r\nvideo = 'v'\r\nclean = 'c'\r\n"),
                      known_keys);
  CHECK(file.get<double>("governor.critical_c") == 90.0);
  CHECK(!file.find<std::string>("governor.policy"));
  CHECK(file.names_in("models") == std::vector<std::string>{"video", "clean"});
}

TEST_CASE("a mistake is named by file, line and key") {
  CHECK(complaint("[governor]\n\ncritcal_c = 90\n") ==
        "a.toml:3: unknown key governor.critcal_c; use one of: policy critical_c");
  CHECK(complaint("[govenor]\n") ==
        "a.toml:1: unknown key govenor; use one of: governor models version");
  CHECK(complaint("governor = 1\n") == "a.toml:1: governor must be a [table]");
  CHECK(complaint("[governor]\ncritical_c = '90'\n") ==
        "a.toml:2: governor.critical_c must be a number");
  CHECK(complaint("[governor]\ncritical_c = nan\n") ==
        "a.toml:2: governor.critical_c must be a number");
  CHECK(complaint("") == "a.toml: governor.critical_c is missing");
  CHECK(complaint("\n[governor\n").starts_with("a.toml:2: "));
  CHECK(complaint("version = 2\nnew_key = 1\n").starts_with("a.toml:1: version must be 1"));
}

TEST_CASE("a file that cannot be read is named, with the cause") {
  const tests::ScratchFolder folder;
  CHECK_THROWS_WITH(TomlFile(folder.path() / "a.toml", known_keys),
                    ContainsSubstring("a.toml: No such file"));
  CHECK_THROWS_WITH(TomlFile(folder.path(), known_keys), ContainsSubstring("Is a directory"));
}

}  // namespace
}  // namespace ebbscale::thermal
