// SABR on the spot: dS = (r - q) S dt + vol S^beta dW and d vol = nu vol dZ, absorbed at zero.
#pragma once

#include "models/registry.hpp"

namespace pathfold {

ModelReader read_sabr;

}  // namespace pathfold
