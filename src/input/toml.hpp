// From TOML text to a tree of values.
#pragma once

#include <string>
#include <string_view>

#include "input/node.hpp"

namespace pathfold {

// `source` names the text in messages. Throws InputError if it is not TOML.
InputNode parse_toml(std::string_view text, const std::string& source = "job.toml");

}  // namespace pathfold
