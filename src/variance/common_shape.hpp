// Pads the tuning of one trade, so that the rows of a book have few kernels between them.
#pragma once

#include "variance/tuning.hpp"

namespace pathfold {

// The added controls have no weight, and the added components share the paths of the first. No value changes.
Tuning in_common_shape(Tuning tuning);

}  // namespace pathfold
