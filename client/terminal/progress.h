#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace ebbscale::client {

struct Progress {
  std::int64_t frames = 0;
  std::optional<double> fraction;  // absent when the video's length is not known
  int exit = 0;
  int exits = 0;
};

// The line for a terminal that is `columns` wide. It never wraps.
std::string progress_line(const Progress& progress, double elapsed_s, int columns);

// Keeps that line on stderr while it lives, if stderr is a terminal.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(const Progress& progress);
  double elapsed_s() const;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<double> drawn_at_s_;
};

}  // namespace ebbscale::client
