// What the ranks send to the root.
#pragma once

#include <vector>

#include "engine/results.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

// One message for all ranges of a batch.
void reduce_to_root(std::vector<Sums>& sums, Communicator& ranks);

std::vector<RankReport> gather_reports(const RankReport& mine, Communicator& ranks);

}  // namespace pathfold
