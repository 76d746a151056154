// The chance that a Brownian bridge touches no barrier.
#pragma once

#include "program/value.hpp"

namespace pathfold {

// For a bridge whose ends lie `from` and `to` away from a barrier, on the allowed side.
// Its variance may be 0. The result means nothing unless both distances are positive.
Value chance_of_missing(Value from, Value to, Value variance);

// For a bridge from `from` to `to` above the lower of two barriers that are `width` apart, to within 1e-10.
// The result means nothing unless both ends lie strictly between the barriers.
Value chance_of_staying_between(Value from, Value to, Value variance, Value width);

}  // namespace pathfold
