// How much each thread of a kernel takes on.
#pragma once

#include "exec/backend.hpp"

namespace pathfold {

struct ThreadShape {
  int lanes = 4;  // paths
  int registers = 128;
  int longest_unrolled = 4;       // of the arrays, which then live in registers
  int round_paths = kRoundPaths;  // what a block runs at once
};

ThreadShape shape_for_sums(const Kernel& kernel, Precision precision);
// For a kernel that stores the outputs of so many paths.
ThreadShape shape_for_recording(const Kernel& kernel, u64 paths);

}  // namespace pathfold
