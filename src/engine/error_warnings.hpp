// Says what a finished run's standard errors cannot: that a target was missed, or that they are not to be trusted.
#pragma once

#include "engine/results.hpp"

namespace pathfold {

// What follows the first of `count` trades in a message: nothing, or " and 2 other trades".
std::string and_other_trades(std::size_t count);

// Marks the doubtful trades, judges the target, and adds the warnings.
void judge_errors(Results& results, const VarianceSettings& settings);

}  // namespace pathfold
