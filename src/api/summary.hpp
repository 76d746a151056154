// Turns a run's results into the library's public types.
#pragma once

#include "io/results_file.hpp"
#include "pathfold/pathfold.hpp"

namespace pathfold {

PricedJob summary_of(const RunRecord& record, const std::vector<std::string>& unused_columns);

}  // namespace pathfold
