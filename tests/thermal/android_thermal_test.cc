#include <dlfcn.h>

#include "tests/support/catch.h"
#include "tests/thermal/stand_in_android.h"
#include "tests/thermal/sysfs_tree.h"

namespace ebbscale::thermal {
namespace {

// The library stays loaded, so each test starts by resetting it.
tests::StandInAndroid& fresh_android() {
  static void* const library = dlopen(ANDROID_15_LIBRARY, RTLD_NOW);
  return *static_cast<tests::StandInAndroid*>(dlsym(library, "stand_in_android")) = {};
}

TEST_CASE("Android's status, headroom and first threshold reach the reading") {
  auto& android = fresh_android();
  auto sensors = Sysfs().sensors(ANDROID_15_LIBRARY);
  const Reading cool = sensors.read(false);
  CHECK(cool.headroom == 0.5);
  CHECK(cool.throttle_headroom == 0.8F);
  CHECK(cool.throttled == false);
  android.status = 2;
  const Reading hot = sensors.read(false);
  CHECK(hot.os_status == 2);
  CHECK(hot.throttled == true);
  CHECK(android.threshold_requests == 1);
}

TEST_CASE("Qualcomm's LIGHT, at 36.5 °C, is neither throttling nor the limit") {
  auto& android = fresh_android();
  android.thresholds = {{{NAN, 0}, {0.667F, 1}, {0.783F, 2}, {1.0F, 3}}};
  android.status = 1;
  const Reading reading = Sysfs().sensors(ANDROID_15_LIBRARY).read(true);
  CHECK(reading.throttled == false);
  CHECK(reading.throttle_headroom == 0.783F);
}

TEST_CASE("Android is asked each second only while frames run or someone watches") {
  auto& android = fresh_android();
  auto sensors = Sysfs().sensors(ANDROID_15_LIBRARY);
  const auto [busy, watching, requests] =
      GENERATE(table<bool, bool, int>({{false, false, 2}, {true, false, 60}, {false, true, 60}}));
  for (int second = 0; second < 60; ++second) CHECK(sensors.read(busy, watching).headroom == 0.5);
  CHECK(android.status_requests == requests);
}

TEST_CASE("with a headroom of NaN, status 0 is not taken for cool") {
  fresh_android().headroom = NAN;
  auto sensors = Sysfs().sensors(ANDROID_15_LIBRARY);
  const Reading reading = sensors.read(false);
  CHECK(!reading.headroom);
  CHECK(!reading.throttled.has_value());
  CHECK(sensors.report().faults == Names{"Android reports no thermal headroom"});
}

TEST_CASE("the manager is got once Android has booted, and again after the service restarts") {
  auto& android = fresh_android();
  android.booted = false;
  {
    AndroidThermal thermal(ANDROID_15_LIBRARY);
    CHECK_THAT(thermal.poll().fault, ContainsSubstring("does not answer"));
    android.booted = true;
    CHECK(thermal.poll().headroom == 0.5);
    ++android.service_generation;
    CHECK(!thermal.poll().status);
    CHECK(thermal.poll().status == 0);
    CHECK(android.live_managers == 1);
  }
  CHECK(android.live_managers == 0);
}

TEST_CASE("thresholds that Android does not have are asked for rarely") {
  auto& android = fresh_android();
  android.has_thresholds = false;
  AndroidThermal thermal(ANDROID_15_LIBRARY);
  for (int second = 0; second < 100; ++second) CHECK(!thermal.poll().thresholds.higher);
  CHECK(android.threshold_requests == 2);
}

TEST_CASE("Android 11 gives a status alone, older ones say so, and Linux gives nothing") {
  const auto eleven = AndroidThermal(ANDROID_11_LIBRARY).poll();
  CHECK(eleven.status == 0);
  CHECK(!eleven.headroom);
  CHECK_THAT(AndroidThermal(ANDROID_10_LIBRARY).poll().fault,
             ContainsSubstring("needs Android 11"));
  const auto absent = AndroidThermal(no_android).poll();
  CHECK(!absent.status);
  CHECK(absent.fault.empty());
}

}  // namespace
}  // namespace ebbscale::thermal
