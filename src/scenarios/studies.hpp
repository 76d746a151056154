// The way in for a job with all that it asks for: its prices, then its scenarios, then its distributions.
#pragma once

#include <string>

#include "book/pricing.hpp"

namespace pathfold {

// Needs no GPU. Throws InputError for what only shows here, such as a scenario that makes a market impossible.
// Returns a line about each study, for `pathfold check`.
std::string check_studies(const Job& job, int threads);

// As `price_job`. The studies take the prices' grid and, unless they have their own, their count of paths.
std::optional<Results> price_and_study(const Job& job, const JobPlan& plan, Backend& backend, Communicator& ranks,
                                       const RunHooks& hooks = {});

}  // namespace pathfold
