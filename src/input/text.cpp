#include "input/text.hpp"

#include <fmt/core.h>

namespace pathfold {
namespace {

constexpr std::size_t kLongestShown = 500;
constexpr std::size_t kLongestLabel = 200;

// The bytes of the control character that starts the UTF-8 text, or 0.
std::size_t control_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x20 || byte(0) == 0x7f) return 1;
  return byte(0) == 0xc2 && text.size() > 1 && byte(1) < 0xa0 ? 2 : 0;
}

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
  if (trimmed(text).empty() || text.size() > kLongestLabel) return false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (control_length(text) > 0) return false;
  }
  return true;
}

std::string for_message(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const bool continues_character = (text[0] & 0xc0) == 0x80;
    if (shown.size() >= kLongestShown && !continues_character) return shown + "...";
    const std::size_t control = control_length(text);
    shown +=
        control > 0 ? fmt::format("\\u{:04x}", static_cast<unsigned char>(text[control - 1])) : std::string(1, text[0]);
    text.remove_prefix(control > 0 ? control : 1);
  }
  return shown;
}

std::string in_quotes(std::string_view text) { return '"' + for_message(text) + '"'; }

}  // namespace pathfold
