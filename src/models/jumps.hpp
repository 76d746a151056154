// Poisson jumps of lognormal size, exact in law over a step. They make Merton's model of Black-Scholes, and Bates's of
// Heston.
#pragma once

#include "models/registry.hpp"

namespace pathfold {

ModelReader read_merton;
ModelReader read_bates;

}  // namespace pathfold
