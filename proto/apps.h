// The names by which Android's apps are let in to the daemon.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ebbscale::proto {

inline constexpr std::string_view termux_package = "com.termux";

// Two or more words with dots between. A word is a letter, then letters, digits and underscores.
// So a name is safe in a log and in a shell's command line.
constexpr bool is_package_name(std::string_view text) {
  char last = '.';
  for (const char c : text) {
    const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    const bool may_follow = (c >= '0' && c <= '9') || c == '_' || c == '.';
    if (!letter && (last == '.' || !may_follow)) return false;
    last = c;
  }
  return last != '.' && text.find('.') != text.npos;
}

// What --allow-app and --deny-app ask for, in both programs.
struct AppChanges {
  std::vector<std::string> allow, deny;

  // Throws std::invalid_argument.
  void check() const {
    for (const auto* names : {&allow, &deny}) {
      const auto wrong = std::ranges::find_if_not(*names, is_package_name);
      if (wrong == names->end()) continue;
      throw std::invalid_argument("'" + *wrong + "' is not a package name, such as com.termux");
    }
    if (const auto both = std::ranges::find_first_of(allow, deny); both != allow.end()) {
      throw std::invalid_argument(*both + " is both allowed and denied; leave one out");
    }
  }
};

}  // namespace ebbscale::proto
