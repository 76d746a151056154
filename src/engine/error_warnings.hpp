// Says what a finished run's standard errors cannot: that a target was missed, or that they are not to be trusted.
#pragma once

#include <functional>

#include "engine/results.hpp"

namespace pathfold {

// What follows the first of `count` trades in a message: nothing, or " and 2 other trades".
std::string and_other_trades(std::size_t count);

// For a price of so many samples, of which a few may carry the variance. If its paths are shifted and the price itself
// is carried by many, this widens its interval to match. Returns false if it is not to be trusted.
bool allow_for_few_samples(Estimate& price, u64 samples, bool is_shifted);

// What a book knows of its rows, by their index.
struct RowDoubts {
  // How much a doubtful row's price per unit may be off.
  std::function<double(std::size_t)> stake;
  // As in Tuning. Empty if the row had no pilot of its own.
  std::function<std::optional<double>(std::size_t)> paths_needed;
};

// Marks the doubtful trades and totals, judges the target, and adds the warnings.
void judge_errors(Results& results, const VarianceSettings& settings, const RowDoubts* rows = nullptr);

}  // namespace pathfold
