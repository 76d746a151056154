// The product whose payoff the user writes: type = "script".
#pragma once

#include "products/registry.hpp"

namespace pathfold {

ProductReader read_script;

}  // namespace pathfold
