// Joe and Kuo's direction numbers, which cuRAND also uses, in the layout of random/sobol.hpp.
#pragma once

#include <vector>

#include "core/portable.hpp"

namespace pathfold {

constexpr int kSobolDimensions = 3667;

// For the first `dimensions` of them.
std::vector<u32> sobol_table(int dimensions);

}  // namespace pathfold
