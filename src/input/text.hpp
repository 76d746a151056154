// Users' text on its way into comparisons and messages.
#pragma once

#include <string>
#include <string_view>

namespace pathfold {

// ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
// As keys and words are spelt: "Down-out " gives down_out.
std::string as_key(std::string_view text);
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
// True for any byte of a UTF-8 character but its first.
constexpr bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

// Whether the text can name a trade or an asset in tables, files and messages.
bool is_label(std::string_view text);
constexpr std::string_view kLabelRule =
    "1 to 200 bytes of UTF-8, not all blank, with no control characters or other invisible ones";

// Safe for a terminal: control characters are escaped, and long text is cut short.
std::string for_message(std::string_view text);
std::string in_quotes(std::string_view text);

}  // namespace pathfold
