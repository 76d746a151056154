// The inverse of the normal law, for Sobol points.
#pragma once

#include "core/precision.hpp"
#include "program/value.hpp"

namespace pathfold {

// From the value of a `sobol` operation. The error is 2e-8 in single precision and 3e-12 in double, and 15 times that
// beyond 3.3 standard deviations. The tail ends at 6.34.
Value normal_of_sobol(Value folded, Precision precision);

}  // namespace pathfold
