// What steps or rounding add to a price: as it was measured, and as it is likely to be.
#pragma once

#include <cmath>

namespace pathfold {

constexpr double kErrorsToBeReal = 2.5;

struct Offset {
  double value = 0;
  double error = 0;        // the standard error of that figure; infinite if nothing was measured
  bool is_proven = false;  // its error is mostly doubt about its size, not about whether it is there
  double expected = 0;     // its root mean square before it was measured

  bool is_measured() const { return std::isfinite(error); }
  // True if it is no accident of the sample.
  bool is_real() const { return is_proven || std::abs(value) > kErrorsToBeReal * error; }
  double size() const { return std::hypot(value, error); }

  // The mean and the spread that Bayes's rule gives, for normal laws. A noisy figure leaves the expectation as it was,
  // and a sharp one replaces it.
  Offset weighed() const {
    if (is_proven || error == 0) return {value, error};
    const double spread = 1 / std::hypot(1 / error, 1 / expected);
    return {value * (spread / error) * (spread / error), spread};
  }
  // A real offset is taken as it is, however unexpected.
  Offset likely() const { return is_real() ? Offset{value, error} : weighed(); }

  Offset times(double factor) const { return {value * factor, error * factor, is_proven, expected * factor}; }
};

}  // namespace pathfold
