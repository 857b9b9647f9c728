#include "thermal/clocks/held_clock.h"

#include "tests/support/catch.h"
#include "tests/thermal/late_kernel.h"

namespace ebbscale::thermal {
namespace {

using namespace std::chrono_literals;
using tests::LateKernel;
constexpr auto mhz = LateKernel::mhz;

struct Rig {
  void set(double gpu_mhz, std::chrono::milliseconds time) {
    clock.look(HeldClock::Time(time));
    clock.take();
    clock.set(gpu_mhz, HeldClock::Time(time));
  }
  void release(std::chrono::milliseconds time) { clock.release(HeldClock::Time(time)); }

  LateKernel kernel;
  HeldClock clock{kernel.device()};
};

TEST_CASE_METHOD(Rig, "no write follows one that has yet to show") {
  set(300, 0ms);
  set(900, 1ms);
  CHECK(kernel.asked() == LateKernel::Limits{300 * mhz, 300 * mhz});
  kernel.show();
  set(900, 2ms);
  CHECK(kernel.asked() == LateKernel::Limits{900 * mhz, 900 * mhz});
  CHECK(clock.cap_mhz() == 900);
}

TEST_CASE_METHOD(Rig, "a write that never shows is refused, and one that shows ends the misses") {
  set(600, 0ms);
  set(600, 1000ms);
  set(600, 2000ms);
  CHECK(clock.misses() == 2);
  kernel.show();
  set(600, 2001ms);
  CHECK(clock.misses() == 0);
  CHECK(clock.counts().refused == 2);
}

TEST_CASE_METHOD(Rig, "someone else's cap is noticed while a write has yet to show") {
  set(900, 0ms);
  kernel.show({600 * mhz, 600 * mhz});
  set(900, 1ms);
  CHECK(clock.cap_mhz() == 600);
}

TEST_CASE_METHOD(Rig, "someone else's cap outlasts the release, though a read failed before it") {
  set(900, 0ms);
  kernel.show();
  set(900, 1ms);
  std::filesystem::resize_file(kernel.device().folder() / "max_freq", 0);
  set(900, 2ms);
  kernel.show({600 * mhz, 900 * mhz});
  release(3ms);
  CHECK(kernel.asked().cap == 600 * mhz);
}

TEST_CASE_METHOD(Rig, "a cap and a floor that someone sets together both outlast the release") {
  set(900, 0ms);
  kernel.show();
  set(900, 1ms);
  kernel.show({600 * mhz, 0});
  release(2ms);
  CHECK(kernel.asked() == LateKernel::Limits{600 * mhz, 0});
}

TEST_CASE_METHOD(Rig, "someone else's cap is forgotten once it is lifted, even to our own") {
  set(900, 0ms);
  kernel.show({600 * mhz, 900 * mhz});
  clock.look(HeldClock::Time(1ms));
  kernel.show({900 * mhz, 900 * mhz});
  release(2ms);
  CHECK(kernel.asked() == LateKernel::original);
}

TEST_CASE_METHOD(Rig,
                 "our own limits, still showing after a release, are not taken for originals") {
  set(900, 0ms);
  const auto ours = kernel.asked();
  if (GENERATE(true, false)) kernel.show();
  release(1ms);
  kernel.show(ours);
  set(600, 2ms);
  kernel.show();
  set(600, 1000ms);
  CHECK(kernel.asked() == LateKernel::Limits{600 * mhz, 600 * mhz});
  release(1001ms);
  CHECK(kernel.asked() == LateKernel::original);
}

}  // namespace
}  // namespace ebbscale::thermal
