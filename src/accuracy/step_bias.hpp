// Measures a run's step bias before it starts, and chooses how much finer its grid must be.
#pragma once

#include <optional>
#include <vector>

#include "accuracy/bias_fit.hpp"
#include "accuracy/machine.hpp"
#include "engine/plan.hpp"
#include "engine/results.hpp"

namespace pathfold {

// A bias of at most this many standard errors is well under them.
constexpr double kTolerableBias = 1.0 / 3;

struct BiasStudy {
  int parts = 1;                              // that each step is cut into
  std::optional<Plan> plan;                   // if that is more than one
  std::vector<std::optional<Offset>> biases;  // by trade, on that grid; none where nothing was measured
  std::vector<LevelEntry> levels;
};

// Every rank calls it, and gets the same grid. It keeps the job's grid if the job gives `steps_per_year`.
BiasStudy study_bias(const Job& job, const Plan& plan, const Machine& machine);

}  // namespace pathfold
