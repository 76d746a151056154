// Backward induction through binomial trees on the CPU: each thread takes whole trees.
#pragma once

#include <span>

#include "core/precision.hpp"
#include "exec/forest.hpp"

namespace pathfold {

void roll_back_on_cpu(const Forest& forest, Precision precision, int threads, std::span<TreeTop> tops);

}  // namespace pathfold
