// What plain paths may miss: far tails, rare jumps, and the few antithetic pairs that do not cancel.
#pragma once

#include <vector>

#include "engine/plan.hpp"
#include "engine/results.hpp"

namespace pathfold {

// The fewest paths among which each of the trade's assets jumps often enough; 0 if none of them jumps.
double paths_for_jumps(const Job& job, const Trade& trade);

// The scale for the sums of a tuning's shifted trade number `index`, from the trade's plain one.
double shifted_magnitude(const Job& job, const Tuning& tuning, std::size_t index, double plain_magnitude);

// Raises the tuning's `paths_needed` to what the trades' jumps call for.
void allow_for_jumps(const Job& job, Tuning& tuning);

// True if the pilots found that the first few thousand plain paths would misjudge the trade.
bool rests_on_rare_paths(const Tuning& tuning, std::size_t trade);

// Marks the trades that pay in steps and whose antithetic pairs have all had the same mean.
void doubt_cancelled_pairs(Results& results, const Job& job, const Plan& plan);

}  // namespace pathfold
