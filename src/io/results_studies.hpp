// Scenarios and distributions in the results file.
#pragma once

#include "engine/results.hpp"
#include "io/hdf5_file.hpp"

namespace pathfold {

void write_studies(Hdf5File& file, const Results& results);
// After the trades. Throws Hdf5Error.
void read_studies(const Hdf5File& file, Results& results);

}  // namespace pathfold
