// Says what a finished run's standard errors cannot: that a target was missed, or that they are not to be trusted.
#pragma once

#include "engine/results.hpp"

namespace pathfold {

// Marks the doubtful trades, judges the target, and adds the warnings.
void judge_errors(Results& results, const VarianceSettings& settings);

}  // namespace pathfold
