// Lets arrays share memory where that spares a copy. A long array lives outside the registers, and is only quick while
// all of a kernel's arrays fit the caches.
#pragma once

#include <vector>

#include "program/loop_fusion.hpp"

namespace pathfold {

// By instruction: the one whose memory holds its value, which is a state if any is among those that share it.
std::vector<int> array_homes(const Kernel::Code& code, const LoopPlan& plan);

// True if a guard of this condition takes one arm for all paths and elements.
inline bool decides_for_all(const Node& condition) {
  return condition.varies != Varies::by_path && condition.width == 1;
}

}  // namespace pathfold
