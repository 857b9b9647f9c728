// Text for the person at the terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ebbscale::client {

// Writes one line to stderr, in place of the progress bar if that is showing.
void say(std::string_view line);

// Shows `text` until the next line replaces it. Does nothing unless stderr is a terminal.
void say_meanwhile(const char* text);

// Spells out control characters, so that a file name or a tag cannot drive the terminal.
std::string printable(std::string_view text);

// "0:07", "12:34" or "1:02:03", with `decimals` digits after the seconds.
std::string clock_text(double seconds, int decimals = 0);

// "1 frame", "2 frames".
std::string count_text(std::int64_t count, std::string_view noun);

}  // namespace ebbscale::client
