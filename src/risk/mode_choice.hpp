// Whether tangents or an adjoint sweep give some derivatives more cheaply.
#pragma once

#include <span>

#include "risk/tangents.hpp"

namespace pathfold {

// Tangents cost a pass for each input, which all values share. An adjoint costs one for each value, which all inputs
// share, and the steps a second time. False too if its tape would be too long.
bool is_adjoint_cheaper(const Program& program, std::span<const DataSlopes> inputs, std::span<const Derivative> wanted);

}  // namespace pathfold
