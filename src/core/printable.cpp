#include "core/printable.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pathfold {
namespace {

// fmt's debug format knows which characters are printable, but it also adds and escapes quotes.
std::string escape_all_but(std::string_view text, std::string_view kept) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(kept), text.size());
    const std::string quoted = fmt::format("{:?}", text.substr(0, end));
    result.append(quoted, 1, quoted.size() - 2).append(text.substr(end, 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return result;
}

}  // namespace

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

std::string printable(std::string_view text) { return escape_all_but(text, "\"\\"); }

std::string printable_lines(std::string_view text) { return escape_all_but(text, "\"\\\n\t"); }

}  // namespace pathfold
