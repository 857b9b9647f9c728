#pragma once

#include <termios.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace ebbscale::client {

// The values are the terminal's own codes.
enum class Style {
  plain = 0,
  bold = 1,
  faint = 2,
  banner = 7,
  red = 31,
  green = 32,
  yellow = 33,
  cyan = 36
};

struct Span {
  std::string text;
  Style style = Style::plain;
};

using Line = std::vector<Span>;

struct ScreenSize {
  int columns = 0;
  int rows = 0;
};

// The whole of the terminal on stdout, for as long as this lives. It is left as it was found, also
// while Ctrl-Z has the program stopped.
class Screen {
 public:
  static bool available();

  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  ScreenSize size() const;
  // The lines must fit. Control characters in them are the caller's to spell out.
  void draw(const std::vector<Line>& lines);
  // What is typed within `patience`.
  std::string keys(std::chrono::milliseconds patience);

 private:
  void enter();
  void leave();

  std::optional<termios> found_;  // absent if stdin is not a terminal
  std::string drawn_;
};

}  // namespace ebbscale::client
