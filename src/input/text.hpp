// Users' text on its way into comparisons and messages.
#pragma once

#include <string>
#include <string_view>

namespace pathfold {

// ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

bool has_control_characters(std::string_view text);
// Safe for a terminal: control characters are escaped, and long text is cut short.
std::string printable(std::string_view text);
std::string in_quotes(std::string_view text);

}  // namespace pathfold
