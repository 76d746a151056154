#include "input/text.hpp"

#include "core/printable.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kLongestShown = 500;
constexpr std::size_t kLongestLabel = 200;

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

std::string as_key(std::string_view text) {
  constexpr std::string_view kGaps = " -_\t\r\n\u00A0";
  std::string key;
  for (const char letter : lower_case(trimmed(text))) {
    if (kGaps.find(letter) == std::string_view::npos) {
      key += letter;
    } else if (!key.ends_with('_')) {
      key += '_';
    }
  }
  return key;
}

bool is_label(std::string_view text) {
  return !trimmed(text).empty() && text.size() <= kLongestLabel && (is_plain_ascii(text) || printable(text) == text);
}

std::string for_message(std::string_view text) {
  if (text.size() <= kLongestShown) return printable(text);
  std::size_t end = kLongestShown;
  while (end > 0 && continues_character(text[end])) --end;
  return printable(text.substr(0, end)) + "...";
}

std::string in_quotes(std::string_view text) { return '"' + for_message(text) + '"'; }

}  // namespace pathfold
