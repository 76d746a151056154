// The Greeks in the results file.
#pragma once

#include "engine/results.hpp"
#include "io/hdf5_file.hpp"

namespace pathfold {

void write_greeks(Hdf5File& file, const Results& results);
// The trades must have been read.
void read_greeks(const Hdf5File& file, Results& results);

}  // namespace pathfold
