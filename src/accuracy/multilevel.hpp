// Multilevel Monte Carlo (Giles): many paths on a coarse grid, and few for what each finer grid adds.
#pragma once

#include <optional>
#include <string>

#include "accuracy/bias_fit.hpp"
#include "accuracy/machine.hpp"
#include "engine/simulate.hpp"

namespace pathfold {

// What the job has that rules the method out; empty if there is nothing.
std::string obstacle_to_multilevel(const Job& job);

struct MultilevelRun {
  Results results;                            // complete on the root
  std::vector<std::optional<Offset>> biases;  // by trade
  Plan finest;
  double operations = 0;
};

// Every rank calls it. Empty, on all of them, if the job is to run on one grid instead.
std::optional<MultilevelRun> try_multilevel(const Job& job, const Plan& plan, const Machine& machine,
                                            const RunHooks& hooks);

}  // namespace pathfold
