#include "client/commands/top.h"

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

#include "client/rpc/connection.h"
#include "client/terminal/dashboard.h"
#include "client/terminal/interrupt.h"
#include "client/terminal/screen.h"

namespace ebbscale::client {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// The daemon's readings. One thread follows them while another draws them.
class Feed {
 public:
  explicit Feed(const Destination& daemon)
      : connection_(daemon), dashboard_(connection_.description(), connection_.status()) {
    const v1::History history = connection_.history();
    for (const v1::Sample& sample : history.samples()) dashboard_.add(sample);
    heard_ = Clock::now();
  }

  // Returns at the first sample after stop(). Throws if the daemon goes away.
  void follow() {
    Clock::time_point asked = Clock::now();
    connection_.watch([&](const v1::Sample& sample) {
      if (stopped_) return false;
      // A simulated phone may send hundreds of samples a second.
      std::optional<v1::Status> status;
      if (Clock::now() > asked + 500ms) {
        status = connection_.status();
        asked = Clock::now();
      }
      const std::lock_guard lock(mutex_);
      if (status) dashboard_.set_status(*status);
      dashboard_.add(sample);
      heard_ = Clock::now();
      return true;
    });
  }

  void stop() { stopped_ = true; }

  std::vector<Line> lines(ScreenSize size) {
    const std::lock_guard lock(mutex_);
    return dashboard_.lines(size, std::chrono::duration<double>(Clock::now() - heard_).count());
  }

 private:
  Connection connection_;
  std::mutex mutex_;
  Dashboard dashboard_;
  Clock::time_point heard_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

void run_top(const SharedOptions& shared) {
  if (!Screen::available()) {
    throw std::invalid_argument(
        "top needs a terminal that it can draw on; for a file or a pipe, use `ebbscale watch`");
  }
  catch_interrupts();
  const auto feed = std::make_shared<Feed>(shared.daemon);
  std::promise<void> outcome;
  std::future<void> ended = outcome.get_future();
  std::thread follower([feed, outcome = std::move(outcome)]() mutable {
    try {
      feed->follow();
      outcome.set_value();
    } catch (...) {
      outcome.set_exception(std::current_exception());
    }
  });
  bool lost = false;
  {
    Screen screen;
    while (!lost && !interrupted()) {
      screen.draw(feed->lines(screen.size()));
      if (screen.keys(100ms).find_first_of("qQ") != std::string::npos) break;
      lost = ended.wait_for(0s) == std::future_status::ready;
    }
  }
  feed->stop();
  // A daemon that has hung sends no sample to end on, and must not hold the user's prompt.
  ended.wait_for(2s) == std::future_status::ready ? follower.join() : follower.detach();
  if (lost) ended.get();
}

}  // namespace ebbscale::client
