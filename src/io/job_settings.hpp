// Applies --set a.b=value to a job's values before they are read.
#pragma once

#include <string>

#include "input/node.hpp"

namespace pathfold {

// The value is TOML, or else text as it stands. A list's item is chosen by [N], from 1, or by its id; a job's only
// trade needs neither. Throws InputError, naming the setting, if it cannot be applied.
void apply_setting(InputNode& root, const std::string& setting);

}  // namespace pathfold
