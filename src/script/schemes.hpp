// One time step of a custom model's equations.
#pragma once

#include <span>
#include <vector>

#include "models/model.hpp"
#include "script/equations.hpp"

namespace pathfold::script {

// The drift and loadings of what a scheme adds to: the variable itself, or under log-Euler its logarithm, whose drift
// here still lacks Ito's term.
Value drift_of(const Equations& equations, int variable, std::span<const Value> inputs);
std::vector<Value> loadings_of(const Equations& equations, int variable, std::span<const Value> inputs);

// A lower-triangular L, by rows, with L L' equal to the factors' correlations. It holds NaN if they are impossible.
std::vector<std::vector<Value>> correlation_factor(const Equations& equations, std::span<const Value> inputs);

// The state is the variables, then for each floored one how far below its floor it would be.
// `inputs` are those of the formulas at the start of the step.
Step take_step(const Equations& equations, AssetGroup& group, std::span<const Value> state,
               std::span<const Value> inputs);

}  // namespace pathfold::script
