// Says what a finished run's standard errors cannot: that a target was missed, or that they are not to be trusted.
#pragma once

#include <functional>

#include "engine/results.hpp"

namespace pathfold {

// What follows the first of `count` trades in a message: nothing, or " and 2 other trades".
std::string and_other_trades(std::size_t count);

// How much a doubtful trade's price per unit may be off, by the trade's index.
using Stake = std::function<double(std::size_t)>;

// Marks the doubtful trades and totals, judges the target, and adds the warnings. Without a `stake`, there is no bound.
void judge_errors(Results& results, const VarianceSettings& settings, const Stake& stake = {});

}  // namespace pathfold
