#include "client/report/markup.h"

#include <cstdint>

#include "client/terminal/messages.h"

extern "C" {
#include <libavutil/avstring.h>
}

namespace ebbscale::client {

std::string escaped(std::string_view text) {
  const std::string plain = printable(text);
  const auto* next = reinterpret_cast<const std::uint8_t*>(plain.data());
  const auto* const end = next + plain.size();
  std::string markup;
  while (next < end) {
    const auto* const first = next;
    std::int32_t code = 0;
    if (av_utf8_decode(&code, &next, end, 0) < 0) {
      markup += "&#xfffd;";  // a file name need not be UTF-8, and an SVG file must
    } else if (code == '<' || code == '>' || code == '&' || code == '"' || code == '\'') {
      markup += "&#" + std::to_string(code) + ';';
    } else {
      markup.append(first, next);
    }
  }
  return markup;
}

}  // namespace ebbscale::client
