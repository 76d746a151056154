// How much each thread of a summing kernel takes on.
#pragma once

#include "core/precision.hpp"
#include "program/kernel.hpp"

namespace pathfold {

struct ThreadShape {
  int lanes = 4;  // paths
  int registers = 128;
};

ThreadShape shape_for_sums(const Kernel& kernel, Precision precision);

}  // namespace pathfold
