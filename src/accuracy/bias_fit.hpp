// From the changes that halving the step makes to a price, to the bias of a step of any length.
#pragma once

#include <cmath>
#include <span>

namespace pathfold {

constexpr double kErrorsToBeReal = 2.5;

// What steps or rounding add to a price, and the standard error of that figure.
struct Offset {
  double value = 0;
  double error = 0;
  bool is_proven = false;  // its error is mostly doubt about its size, not about whether it is there

  // True if it is no accident of the sample.
  bool is_real() const { return is_proven || std::abs(value) > kErrorsToBeReal * error; }
};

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
BiasFit fit_bias(std::span<const Halving> measured, double step);

}  // namespace pathfold
