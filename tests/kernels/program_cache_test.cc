#include "kernels/opencl/program_cache.h"

#include <fstream>

#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace ebbscale::tests {
namespace {

using namespace kernels;

TEST_CASE("a program is compiled again only for another driver, or a damaged file") {
  const ScratchFolder folder;
  DeviceInfo info = choose_device(list_devices());
  // Whether a fresh start had to write the cache, which is told by the file's date.
  const auto compiles = [&] {
    const Device device(info);
    ProgramCache(device, folder.path())
        .make_kernel("kernel void run(global int* a) { *a = 1; }", "");
    const auto file = std::filesystem::directory_iterator(folder.path())->path();
    const auto long_ago = std::filesystem::last_write_time("/");
    const bool written = std::filesystem::last_write_time(file) != long_ago;
    std::filesystem::last_write_time(file, long_ago);
    return written;
  };
  CHECK(compiles());
  CHECK_FALSE(compiles());
  info.driver += " updated";
  CHECK(compiles());
  std::ofstream(std::filesystem::directory_iterator(folder.path())->path(), std::ios::app) << "!";
  CHECK(compiles());
}

}  // namespace
}  // namespace ebbscale::tests
