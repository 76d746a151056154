// From the changes that halving the step makes to a price, to the bias of a step of any length.
#pragma once

#include <span>

#include "accuracy/offset.hpp"

namespace pathfold {

// The price with this step, less the price with half of it.
struct Halving {
  double step = 0;
  Offset change;
};

struct BiasFit {
  Offset bias;
  double order = 1;         // the bias falls with this power of the step
  double significance = 0;  // in errors of sampling alone, without the doubt about the power law
};

// Fits bias = c step^order. The order is 1, which is cautious for most schemes, unless the changes rule that out.
// Changes that were measured at this step and below count as they are, so the law need hold only for the rest.
BiasFit fit_bias(std::span<const Halving> measured, double step);

}  // namespace pathfold
