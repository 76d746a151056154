// Users' text on its way to a terminal.
#pragma once

#include <string>
#include <string_view>

namespace pathfold {

// Writes control characters, other invisible ones and invalid UTF-8 as escapes, so that a terminal cannot act on them.
std::string printable(std::string_view text);
// The same, but keeps line breaks and tabs.
std::string printable_lines(std::string_view text);

// True if every byte is a visible ASCII character or a space.
bool is_plain_ascii(std::string_view text);

}  // namespace pathfold
