// From exact power sums to estimates.
#pragma once

#include <cstddef>
#include <span>

#include "core/precision.hpp"
#include "core/sums.hpp"

namespace pathfold {

// What is summed is (value - shift) * scale. The shift keeps the variance from cancelling; the scale, a power of two,
// keeps fourth powers in range.
struct Centring {
  double shift = 0;
  double scale = 1;

  bool operator==(const Centring&) const = default;
};

// Chooses a centring from a few sample values. `magnitude` is a rough size of the values that the sample may miss.
Centring choose_centring(std::span<const double> sample, double magnitude, Precision precision);

// A figure that the sample cannot give is NaN: the error of one path, or the skewness of a constant.
struct Estimate {
  double mean = 0;
  double std_error = 0;
  double low = 0;  // the 95% confidence interval
  double high = 0;
  double std_dev = 0;  // of one path's value
  double skewness = 0;
  double excess_kurtosis = 0;
};

// The same from the estimate of a pilot run.
Centring choose_centring(const Estimate& pilot, double magnitude, Precision precision);

double student_quantile_975(u64 degrees);

// False if a path gave a value that is not finite, or one too large to sum.
bool is_summable(const Sums& sums, std::size_t output);

Estimate estimate(const Sums& sums, std::size_t output, const Centring& centring, u64 paths);

}  // namespace pathfold
