// The [scenarios] and [distribution] tables. docs/scenarios.md and docs/distribution.md describe them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/job.hpp"
#include "io/job_csv.hpp"
#include "io/job_scenario_list.hpp"

namespace pathfold {

// These take the top table. Their results are used only if no problem was recorded.
std::shared_ptr<const ScenarioSet> read_scenarios(Fields& top, const NamedFiles& files);
// `correlated` are the assets, of `assets`, whose correlations [market] gives.
std::shared_ptr<const DistributionRequest> read_distribution(Fields& top, std::size_t assets,
                                                             std::span<const int> correlated);

// A number or a list of them, each strictly between 0 and 1. The result increases.
std::vector<double> read_levels(Fields& fields, std::string_view key, std::vector<double> fallback);

// The key `history` of [scenarios]: a CSV file with a scenario on each row.
void read_shift_history(Fields& scenarios, const NamedFiles& files, ScenarioList& list);

}  // namespace pathfold
