// From the changes that halving the step makes to a price, to the bias of a step of any length.
#pragma once

#include <cmath>
#include <span>

namespace pathfold {

// What steps or rounding add to a price, and the standard error of that figure.
struct Offset {
  double value = 0;
  double error = 0;
  double among = 1;  // it is one of so many figures, any of which might stand out by chance

  // True if it is no accident of the sample.
  bool is_real() const { return std::abs(value) > std::sqrt(2.5 * 2.5 + 2 * std::log(among)) * error; }
};

// The price with this step, less the price with half of it.
struct Halving {
  double step = 0;
  Offset change;
};

struct BiasFit {
  Offset bias;
  double order = 1;  // the bias falls with this power of the step
};

// Fits bias = c step^order. The order is 1, which is cautious for most schemes, unless the changes rule that out.
BiasFit fit_bias(std::span<const Halving> measured, double step);

}  // namespace pathfold
