// Joins two programs of one job, on a grid and on the same grid with every step halved, into one that follows both.
#pragma once

#include "program/program.hpp"

namespace pathfold {

// Each output is the fine program's less the coarse one's. The coarse draws are made from the fine ones and have
// their usual law, so the mean is exactly the difference of the means. Neither program may sum outputs within a step.
Program couple(const Program& coarse, const Program& fine);

}  // namespace pathfold
