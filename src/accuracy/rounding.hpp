// Measures what single precision does to the prices, on paths that are also followed in double.
#pragma once

#include <optional>
#include <vector>

#include "accuracy/machine.hpp"
#include "accuracy/offset.hpp"
#include "engine/plan.hpp"

namespace pathfold {

struct RoundingStudy {
  u64 paths = 0;
  std::vector<std::optional<Offset>> gaps;  // by trade: single less double; none where nothing was measured
};

// For the root alone. `run_paths` is how many paths of this plan would cost as much as the run did.
RoundingStudy study_rounding(const Job& job, const Plan& plan, double run_paths, const Machine& machine);

}  // namespace pathfold
