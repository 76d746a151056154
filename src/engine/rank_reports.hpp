// What the ranks send to the root.
#pragma once

#include <vector>

#include "engine/results.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

// One message for all ranges of a batch, and for further words that go with it.
void reduce_to_root(std::vector<Sums>& sums, std::span<i64> notes, Communicator& ranks);

std::vector<RankReport> gather_reports(const RankReport& mine, Communicator& ranks);

}  // namespace pathfold
