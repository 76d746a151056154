// Dupire's local volatility, from a surface of implied volatilities.
#pragma once

#include "models/registry.hpp"

namespace pathfold {

ModelReader read_local_vol;

}  // namespace pathfold
