#include "client/commands/top.h"

#include <chrono>
#include <future>
#include <mutex>

#include "client/rpc/find_daemon.h"
#include "client/system/interrupt.h"
#include "client/terminal/dashboard.h"
#include "client/terminal/screen.h"

namespace ebbscale::client {
namespace {

using namespace std::chrono_literals;

// The daemon's readings. One thread follows them while another draws them.
class Feed {
 public:
  explicit Feed(const Destination& daemon)
      : connection_(find_daemon(daemon)),
        dashboard_(connection_.description(), connection_.status()) {
    const v1::History history = connection_.history();
    for (const v1::Sample& sample : history.samples()) dashboard_.add(sample);
    heard_ = std::chrono::steady_clock::now();
    following_ = std::async(std::launch::async, [this] { follow(); });
  }
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed() { connection_.cancel(); }

  // Throws if the daemon has gone away.
  void check() {
    if (following_.wait_for(0s) == std::future_status::ready && !interrupted()) following_.get();
  }

  std::vector<Line> lines(ScreenSize size) {
    const std::lock_guard lock(mutex_);
    return dashboard_.lines(
        size, std::chrono::duration<double>(std::chrono::steady_clock::now() - heard_).count());
  }

 private:
  void follow() {
    std::chrono::steady_clock::time_point asked = std::chrono::steady_clock::now();
    connection_.watch([&](const v1::Sample& sample) {
      // A simulated phone may send hundreds of samples a second.
      std::optional<v1::Status> status;
      if (std::chrono::steady_clock::now() > asked + 500ms) {
        status = connection_.status();
        asked = std::chrono::steady_clock::now();
      }
      const std::lock_guard lock(mutex_);
      if (status) dashboard_.set_status(*status);
      dashboard_.add(sample);
      heard_ = std::chrono::steady_clock::now();
      return true;
    });
  }

  Connection connection_;
  std::mutex mutex_;
  Dashboard dashboard_;
  std::chrono::steady_clock::time_point heard_;
  std::future<void> following_;  // last, so that the thread ends first
};

}  // namespace

void run_top(const SharedOptions& shared) {
  if (!Screen::available()) {
    throw std::invalid_argument(
        "top needs a terminal that it can draw on; for a file or a pipe, use `ebbscale watch`");
  }
  catch_interrupts();
  Feed feed(shared.daemon);
  Screen screen;
  while (!interrupted()) {
    feed.check();
    screen.draw(feed.lines(screen.size()));
    if (screen.keys(100ms).find_first_of("qQ") != std::string::npos) return;
  }
}

}  // namespace ebbscale::client
