// Writes the kernel that sweeps back over training paths, for one design of regression.
#pragma once

#include <string>

#include "exec/path_store.hpp"

namespace pathfold {

// The source defines the entry point `run_paths`, which takes SweepArguments.
std::string sweep_source(const Design& design);

}  // namespace pathfold
