// Stands in for libandroid.so. Like the real one, it refuses a used `out` pointer, and a manager
// from before the service restarted never works again.
#include "tests/thermal/stand_in_android.h"

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>

using ebbscale::tests::StandInAndroid;

struct Manager {
  int service_generation;
};

extern "C" {

StandInAndroid stand_in_android;

#ifndef ANDROID_10
Manager* AThermal_acquireManager() {
  if (!stand_in_android.booted) return nullptr;
  ++stand_in_android.live_managers;
  return new Manager{stand_in_android.service_generation};
}

void AThermal_releaseManager(Manager* manager) {
  --stand_in_android.live_managers;
  delete manager;
}

int AThermal_getCurrentThermalStatus(Manager* manager) {
  // The service hangs for as long as this file exists.
  const char* hang_file = std::getenv("STAND_IN_HANG_FILE");
  while (hang_file != nullptr && access(hang_file, F_OK) == 0) usleep(10'000);
  ++stand_in_android.status_requests;
  const bool connected = manager->service_generation == stand_in_android.service_generation;
  return connected ? stand_in_android.status : -1;
}
#endif

#ifdef ANDROID_15
float AThermal_getThermalHeadroom(Manager* /*manager*/, int /*forecast_s*/) {
  return stand_in_android.headroom;
}

int AThermal_getThermalHeadroomThresholds(Manager* /*manager*/,
                                          const StandInAndroid::Threshold** out,
                                          std::size_t* count) {
  ++stand_in_android.threshold_requests;
  if (*out != nullptr) return EINVAL;
  if (!stand_in_android.has_thresholds) return ENOSYS;
  *out = stand_in_android.thresholds.data();
  *count = stand_in_android.thresholds.size();
  return 0;
}
#endif
}
