// Value at risk and expected shortfall over equally likely scenarios.
#pragma once

#include <span>

#include "scenarios/study_results.hpp"

namespace pathfold {

// How many of `count` scenarios lie beyond the confidence level; it need not be whole.
double scenarios_in_tail(std::size_t count, double confidence);

// The value at risk is the smallest loss that no more than that many exceed, and the shortfall is the mean of that many
// worst losses. Its error is the same mean of their errors, which holds however closely those are correlated.
TailRisk tail_risk(std::span<const ProfitAndLoss> scenarios, double confidence);

// Fills in the results' risk, if they have historical scenarios.
void add_tail_risk(ScenarioResults& results, std::span<const double> confidence);

}  // namespace pathfold
