// Text and numbers as JSON.
#pragma once

#include <string>
#include <string_view>

namespace pathfold {

// Escaping everything but ASCII keeps control characters from the terminal too.
std::string json_text(std::string_view text);
// The shortest digits that read back as the same double, and always as a double.
std::string json_number(double number);

inline std::string doubt_member(int doubtful) { return doubtful != 0 ? R"(, "doubtful": true)" : ""; }

}  // namespace pathfold
