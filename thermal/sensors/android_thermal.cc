#include "thermal/sensors/android_thermal.h"

#include <dlfcn.h>

#include <cmath>
#include <span>

namespace ebbscale::thermal {
namespace {

// Android allocates on each request for thresholds, and may have none to give.
constexpr int polls_between_threshold_requests = 60;

template <typename Function>
Function symbol(void* library, const char* name) {
  return library != nullptr ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
}

}  // namespace

AndroidThermal::AndroidThermal(const std::string& library)
    : library_(dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE), dlclose),
      acquire_(symbol<decltype(acquire_)>(library_.get(), "AThermal_acquireManager")),
      status_(symbol<decltype(status_)>(library_.get(), "AThermal_getCurrentThermalStatus")),
      headroom_(symbol<decltype(headroom_)>(library_.get(), "AThermal_getThermalHeadroom")),
      thresholds_(
          symbol<decltype(thresholds_)>(library_.get(), "AThermal_getThermalHeadroomThresholds")),
      manager_(nullptr, symbol<void (*)(Manager*)>(library_.get(), "AThermal_releaseManager")) {}

AndroidThermal::State AndroidThermal::poll() {
  if (!library_) return {};
  if (acquire_ == nullptr || status_ == nullptr || manager_.get_deleter() == nullptr) {
    return {.fault = "Android's thermal API needs Android 11"};
  }
  // The manager is null until the system has booted.
  if (!manager_) manager_.reset(acquire_());
  const int status = manager_ ? status_(manager_.get()) : -1;
  if (status < 0) {
    manager_.reset();  // it looks the service up only once, so an error is for good
    return {.fault = "Android's thermal service does not answer"};
  }

  const float headroom = headroom_ != nullptr ? headroom_(manager_.get(), 0) : NAN;
  if (!std::isfinite(headroom) || headroom < 0) {
    return {.status = status, .fault = "Android reports no thermal headroom"};
  }
  if (!known_.light && !known_.higher && polls_until_asking_-- == 0) {
    read_thresholds();
    polls_until_asking_ = polls_between_threshold_requests;
  }
  return {.status = status, .headroom = headroom, .thresholds = known_};
}

void AndroidThermal::read_thresholds() {
  const Threshold* thresholds = nullptr;  // Android refuses anything but null
  std::size_t count = 0;
  if (thresholds_ == nullptr || thresholds_(manager_.get(), &thresholds, &count) != 0) return;
  for (const auto [headroom, status] : std::span(thresholds, count)) {
    if (status <= status_none || !std::isfinite(headroom) || headroom <= 0) continue;
    auto& lowest = status == status_light ? known_.light : known_.higher;
    if (!lowest || headroom < *lowest) lowest = headroom;
  }
}

}  // namespace ebbscale::thermal
