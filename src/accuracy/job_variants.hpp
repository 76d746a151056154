// A job with other draws or on another grid, as the checks need it.
#pragma once

#include <optional>
#include <vector>

#include "engine/plan.hpp"

namespace pathfold {

// The job with plain draws, and without the cash flows, stored paths and trees that a ladder does not need.
Job plain_job(const Job& job);

// For each trade, true if its price has a step bias. A binomial trade has none in this sense.
std::vector<bool> biased_trades(const Job& job);

// For a job that is known to be sound on another grid: empty if this grid takes it past a limit.
std::optional<Plan> plan_within_limits(const Job& job);

Job refined_job(Job job, int parts);

// Below this part of the models' default steps, a bias follows no law and may even change its sign.
constexpr int kLawfulThinning = 8;
int fewest_lawful_steps(Job job);

}  // namespace pathfold
