// The parts of a results file that say how the paths were sampled, and what the pilot runs decided.
#pragma once

#include "engine/results.hpp"
#include "io/hdf5_file.hpp"

namespace pathfold {

// Into /run and /accumulators, which exist.
void write_variance(Hdf5File& file, const Results& results);
void read_variance(const Hdf5File& file, Results& results);

}  // namespace pathfold
