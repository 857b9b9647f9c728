#include "client/terminal/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "client/terminal/messages.h"

namespace ebbscale::client {

std::string progress_line(const Progress& progress, double elapsed_s, int columns) {
  constexpr int shortest_bar = 8;
  constexpr int longest_bar = 40;
  const int room = std::max(columns - 1, 0);
  const std::string pace = fmt::format("{:5.1f} frames/s  exit {}/{}", progress.frames / elapsed_s,
                                       progress.exit, progress.exits);
  if (!progress.fraction) return fmt::format("frame {}  {}", progress.frames, pace).substr(0, room);

  const double done = std::clamp(*progress.fraction, 1e-6, 1.0);
  const std::string text = fmt::format("{:3}%  {:>5} left  {}", static_cast<int>(done * 100),
                                       clock_text(elapsed_s * (1 - done) / done), pace);
  const int length = std::min(room - static_cast<int>(text.size()) - 3, longest_bar);
  if (length < shortest_bar) return text.substr(0, room);
  return fmt::format("[{:-<{}}] {}", std::string(static_cast<int>(done * length), '#'), length,
                     text);
}

ProgressBar::~ProgressBar() {
  if (drawn_at_s_) say_meanwhile("");
}

void ProgressBar::show(const Progress& progress) {
  constexpr double redraw_s = 0.1;
  const double now_s = elapsed_s();
  if (drawn_at_s_ && now_s < *drawn_at_s_ + redraw_s) return;
  winsize terminal{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0) return;
  const int columns = terminal.ws_col ? terminal.ws_col : 80;
  say_meanwhile(progress_line(progress, now_s, columns).c_str());
  drawn_at_s_ = now_s;
}

double ProgressBar::elapsed_s() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace ebbscale::client
