#include "client/terminal/messages.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace ebbscale::client {

void say(std::string_view line) {
  const std::string erase = isatty(STDERR_FILENO) ? "\r\033[K" : "";
  std::fputs((erase + printable(line) + '\n').c_str(), stderr);
}

void say_meanwhile(const char* text) {
  if (isatty(STDERR_FILENO)) std::fprintf(stderr, "\r%s\033[K", text);
}

std::string printable(std::string_view text) {
  std::string result;
  for (const unsigned char c : text) {
    // U+0080 to U+009F are controls too.
    const bool upper_control = c >= 0x80 && c < 0xa0 && result.ends_with('\xc2');
    if (upper_control) result.pop_back();
    const bool control = c < ' ' || c == 0x7f || upper_control;
    result += control ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  }
  return result;
}

std::string clock_text(double seconds, int decimals) {
  const double unit = std::pow(10, decimals);
  const double rounded = std::round(std::max(0.0, seconds) * unit) / unit;
  const auto minutes = static_cast<std::int64_t>(rounded / 60);
  const std::string tail =
      fmt::format("{:0{}.{}f}", rounded - 60.0 * minutes, decimals ? decimals + 3 : 2, decimals);
  return minutes < 60 ? fmt::format("{}:{}", minutes, tail)
                      : fmt::format("{}:{:02}:{}", minutes / 60, minutes % 60, tail);
}

std::string count_text(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace ebbscale::client
