#include "client/system/child.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "client/system/scratch.h"
#include "tests/support/catch.h"

namespace ebbscale::client {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

TEST_CASE("a program that cannot be started is an error with its cause") {
  const auto start = [](const std::string& program) {
    const Child child({.words = {program}, .streams = {0, 1, 2}});
  };
  const PrivateFolder folder;
  const fs::path text = folder.path() / "text";
  std::ofstream(text) << "exit 0\n";

  CHECK_THROWS_WITH(start("no-such-thing"), "cannot run no-such-thing: No such file or directory");
  CHECK_THROWS_WITH(start(text), "cannot run " + text.string() + ": Permission denied");
  fs::permissions(text, fs::perms::owner_all);
  CHECK_THROWS_WITH(start(text), "cannot run " + text.string() + ": Exec format error");
}

TEST_CASE("a child is asked to stop, and killed only if it will not") {
  const bool deaf = GENERATE(false, true);
  const Pipe input;
  const Pipe output;
  const std::string script = std::string(deaf ? "trap '' TERM; " : "") + "echo; read line";
  Child child(
      {.words = {"sh", "-c", script}, .streams = {input.reader.get(), output.writer.get(), 2}});
  char ready = 0;
  REQUIRE(read(output.reader.get(), &ready, 1) == 1);
  CHECK_FALSE(child.ended());

  child.stop(deaf ? 0s : 600s);

  const int status = child.wait_status();
  CHECK(WTERMSIG(status) == (deaf ? SIGKILL : SIGTERM));
}

}  // namespace
}  // namespace ebbscale::client
