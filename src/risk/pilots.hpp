// The pilot runs that fit the Greeks' methods to a trade. They depend on neither the seed nor the paths of the job.
#pragma once

#include <optional>

#include "risk/jump_terms.hpp"

namespace pathfold {

// The nearest of 2^n and 1.5 * 2^n, on which processors that round differently agree.
double round_coarsely(double size);

// Nothing if the price jumps in a way that windows cannot measure, as where paths sit exactly on a boundary.
std::optional<JumpWindows> choose_jump_windows(const Program& program, const JumpSites& sites);

// A number near the mean of a node of the finish.
double rough_mean(const Program& program, int node);

}  // namespace pathfold
