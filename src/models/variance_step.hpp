// Andersen's quadratic-exponential step of a square-root process, with his martingale correction.
#pragma once

#include "program/value.hpp"

namespace pathfold {

// After v, the mean is m = kept v + least_mean, and half the variance is spread (m - least_mean / 2).
struct VarianceLaw {
  Value kept;
  Value least_mean;
  Value spread;
};

struct VarianceStep {
  Value next;
  // drift + exposure (next - m) - log E exp(exposure (next - m)). The last term is within 1e-9 (1 + 10 v).
  Value log_growth;
};

VarianceStep draw_variance(const VarianceLaw& law, Value v, Value exposure, Value drift, Value z);

}  // namespace pathfold
