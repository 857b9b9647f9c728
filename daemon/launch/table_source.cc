#include "daemon/launch/table_source.h"

#include <spdlog/spdlog.h>

#include "daemon/launch/calibration.h"

namespace ebbscale::daemon {
namespace {

constexpr std::chrono::seconds settling_time{1};

struct Stopped {};

}  // namespace

TableSource::TableSource(kernels::ProgramCache& programs, TableFile file)
    : file_(std::move(file)), idle_from_(std::chrono::steady_clock::now() + settling_time) {
  if (auto saved = file_.load()) {
    table_ = std::make_shared<const governor::LaunchTable>(*std::move(saved));
  } else {
    thread_ = std::thread(&TableSource::measure, this, std::ref(programs));
  }
}

TableSource::~TableSource() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  stop_asked_.notify_one();
  if (thread_.joinable()) thread_.join();
}

std::shared_ptr<const governor::LaunchTable> TableSource::table() const {
  const std::scoped_lock lock(mutex_);
  return table_;
}

void TableSource::frame_begins() {
  ++frames_;
  idle_from_ = std::chrono::steady_clock::time_point::max();
}

void TableSource::frame_ends() {
  if (--frames_ == 0) idle_from_ = std::chrono::steady_clock::now() + settling_time;
}

void TableSource::wait_until_idle() {
  std::unique_lock lock(mutex_);
  while (!stopping_ && std::chrono::steady_clock::now() < idle_from_.load()) {
    stop_asked_.wait_until(
        lock, std::min(idle_from_.load(), std::chrono::steady_clock::now() + settling_time));
  }
  if (stopping_) throw Stopped{};
}

void TableSource::measure(kernels::ProgramCache& programs) {
  try {
    wait_until_idle();
    const CalibrationHooks hooks{
        [&](double) { wait_until_idle(); },
        [&] { return std::chrono::steady_clock::now() < idle_from_.load(); }};
    auto table =
        std::make_shared<const governor::LaunchTable>(calibrate_launches(programs, true, hooks));
    file_.save(*table);
    spdlog::info("measured a quick launch table; `ebbscaled calibrate` makes a finer one");
    const std::scoped_lock lock(mutex_);
    table_ = std::move(table);
  } catch (const Stopped&) {
    spdlog::debug("stopped before the launch table was measured");
  } catch (const std::exception& error) {
    spdlog::warn("cannot measure a launch table, so frames are flushed once: {}", error.what());
  }
}

}  // namespace ebbscale::daemon
