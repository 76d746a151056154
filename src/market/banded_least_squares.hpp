// Linear least squares whose equations each touch four neighbouring unknowns, as those of a cubic spline do.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace pathfold {

constexpr std::size_t kBandWidth = 4;
using Band = std::array<double, kBandWidth>;

// Asks that the sum of weights[i] * x[first + i] be `target`.
struct BandEquation {
  std::size_t first = 0;
  Band weights{};
  double target = 0;
};

// By Givens rotations, since weights that differ by many orders of magnitude would ruin the normal equations.
// An unknown that no equation determines is zero.
std::vector<double> solve_banded(std::vector<BandEquation> equations, std::size_t unknowns);

}  // namespace pathfold
