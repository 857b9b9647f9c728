#include "client/system/interrupt.h"

#include <atomic>
#include <csignal>
#include <ctime>
#include <initializer_list>

namespace ebbscale::client {
namespace {

std::atomic<std::time_t> first_signal_s{0};
std::atomic<bool> continued{false};

void on_signal(int number) {
  // timeout(1) and some shells deliver one request twice, to the process and to its group.
  const std::time_t now_s = std::time(nullptr);
  std::time_t first_s = 0;
  if (!first_signal_s.compare_exchange_strong(first_s, now_s) && now_s > first_s + 1) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

}  // namespace

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    sigaction(number, nullptr, &before);
    const bool under_nohup = number == SIGHUP && before.sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(number, &action, nullptr);
  }
  action.sa_handler = [](int) { continued = true; };
  sigaction(SIGCONT, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool was_stopped() { return continued.exchange(false); }

bool interrupted() { return first_signal_s != 0; }

void check_interrupt() {
  if (interrupted()) throw Interrupted();
}

}  // namespace ebbscale::client
