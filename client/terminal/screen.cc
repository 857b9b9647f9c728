#include "client/terminal/screen.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace ebbscale::client {
namespace {

std::atomic<bool> stop_requested = false;
std::atomic<bool> spoilt = false;  // by a change of size, or by a shell while we were stopped

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

void send(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace

bool Screen::available() { return isatty(STDOUT_FILENO) && environment("TERM") != "dumb"; }

Screen::Screen() {
  for (const int number : {SIGWINCH, SIGCONT}) std::signal(number, [](int) { spoilt = true; });
  enter();
}

Screen::~Screen() { leave(); }

void Screen::enter() {
  std::signal(SIGTSTP, [](int) { stop_requested = true; });
  if (termios mode{}; tcgetattr(STDIN_FILENO, &mode) == 0) {
    found_ = mode;
    mode.c_lflag &= ~(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VQUIT] = _POSIX_VDISABLE;  // it would end the program with the terminal like this
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  }
  send("\033[?1049h\033[?25l\033[?7l");  // the second screen, no cursor, no wrapping
  drawn_.clear();
}

void Screen::leave() {
  send("\033[?7h\033[?25h\033[?1049l");
  if (found_) tcsetattr(STDIN_FILENO, TCSANOW, &*found_);
  std::signal(SIGTSTP, SIG_DFL);
}

ScreenSize Screen::size() const {
  winsize window{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  return {window.ws_col ? window.ws_col : 80, window.ws_row ? window.ws_row : 24};
}

void Screen::draw(const std::vector<Line>& lines) {
  const bool colours = environment("NO_COLOR").empty();
  const int rows = size().rows;
  std::string text;
  for (int row = 0; row < rows; ++row) {
    text += fmt::format("\033[{}H\033[K", row + 1);
    if (row >= std::ssize(lines)) continue;
    for (const auto& [words, style] : lines[row]) {
      const bool styled = style != Style::plain && (colours || style < Style::red);
      text += styled ? fmt::format("\033[{}m{}\033[m", static_cast<int>(style), words) : words;
    }
  }
  if (!spoilt.exchange(false) && text == drawn_) return;
  send("\033[?2026h" + text + "\033[?2026l");  // shown all at once, where the terminal can
  drawn_ = std::move(text);
}

std::string Screen::keys(std::chrono::milliseconds patience) {
  pollfd typed{.fd = found_ ? STDIN_FILENO : -1, .events = POLLIN};
  std::array<char, 64> keys{};
  ssize_t count = 0;
  if (poll(&typed, 1, static_cast<int>(patience.count())) > 0) {
    count = read(STDIN_FILENO, keys.data(), keys.size());
    if (count <= 0) return "q";  // the terminal has gone
  }
  if (stop_requested.exchange(false)) {
    leave();
    std::raise(SIGTSTP);
    enter();
  }
  return {keys.data(), static_cast<std::size_t>(count)};
}

}  // namespace ebbscale::client
