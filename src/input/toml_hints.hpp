// Says in a user's words what is probably wrong with a line that is not TOML.
#pragma once

#include <string>
#include <string_view>

namespace pathfold {

// The parser's `complaint` about a place in `text`, with the likely slip and the line itself.
std::string explain_toml_error(std::string_view text, int line, int column, std::string_view complaint);

}  // namespace pathfold
