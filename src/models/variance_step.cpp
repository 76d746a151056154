#include "models/variance_step.hpp"

namespace pathfold {
namespace {

// Keeps a variance that is stuck at zero from giving 0 / 0.
constexpr double kTinyDenominator = 1e-35;
// Andersen's switch between the two arms, in variance over squared mean.
constexpr double kCriticalPsi = 1.5;
// Of exposure times spread, which is about rho xi dt / 2. Default steps stay below the first, and most daily steps
// below the second.
constexpr double kSeriesLimit = 0x1p-7;
constexpr double kLineLimit = 0x1p-10;

// The quadratic arm is (a + b z)^2. The exponential arm is 0, or with probability 2 / (psi + 1) an exponential draw.
struct VarianceArms {
  Value is_quadratic;
  Value mean;
  Value half_variance;
  Value a2;
  Value ratio;  // b^2, or the half variance over the mean
  Value scale;  // 2 b^2, or the mean of the exponential draw
};

// The mean above which psi is below the switch: the larger root of a quadratic, if there is one.
Value critical_mean(const VarianceLaw& law) {
  const Value discriminant = law.spread * (law.spread - kCriticalPsi * law.least_mean);
  return select(seam(discriminant > 0), (law.spread + sqrt(abs(discriminant))) / kCriticalPsi, 0);
}

// Let A be the exposure, y = A scale and L(x) = log(1 + x) - x. With n = A a^2 / (1 - y) the quadratic arm has
// n y - L(-y) / 2, and with n = A mean / (1 - y) the exponential arm has n y + L(n).
Value exact_correction(const VarianceArms& arms, Value exposure) {
  const Value y = exposure * arms.scale;
  const Value n = select(arms.is_quadratic, arms.a2, arms.mean) * exposure * reciprocal(1 - y);
  const Value x = select(arms.is_quadratic, -y, n);
  return n * y + select(arms.is_quadratic, -0.5, 1) * (log1p(x) - x);
}

// The same from the cumulants, at half the cost: A^2 half_variance / (1 - y), less a remainder of the third order.
Value less_series_correction(Value drift, const VarianceArms& arms, Value exposure) {
  const Value squared = exposure * exposure;
  const Value cubed = squared * exposure;
  const Value y = exposure * arms.scale;
  const Value rest = arms.scale - arms.ratio;
  const Value remainder = rest * rest * select(arms.is_quadratic, arms.ratio, 3 * arms.ratio - rest);
  const Value per_half_variance = ((y * -squared + -squared) * y + -squared) * y + -squared;
  return arms.half_variance * per_half_variance + (remainder * (y * cubed + 2.0 / 3 * cubed) + drift);
}

// On a very short step, the terms of that series beyond the first two may take their values at a large variance.
Value less_linear_correction(Value drift, const VarianceArms& arms, Value exposure, Value typical_y) {
  const Value squared = exposure * exposure;
  return arms.half_variance * (arms.scale * (-squared * exposure * (1 + typical_y)) + -squared) +
         (drift + pow(typical_y, 3) / 12);
}

}  // namespace

// The arms share their costly operations through selects, since some path of a warp takes each at almost every step.
// Everything is centred on the mean, so nothing cancels when xi is small and the exposure is large.
VarianceStep draw_variance(const VarianceLaw& law, Value v, Value exposure, Value drift, Value z) {
  const Value mean = v * law.kept + law.least_mean;
  const Value half_variance = v * (law.spread * law.kept) + 0.5 * law.spread * law.least_mean;
  // Either arm is a sound step near the switch, so Greeks keep each path on its own.
  const Value is_quadratic = seam(mean > critical_mean(law));
  const Value a2 = sqrt(abs(mean * mean - half_variance));
  const Value inverse = reciprocal(mean + select(is_quadratic, a2, kTinyDenominator));
  const Value ratio = half_variance * inverse;
  const VarianceArms arms{is_quadratic, mean,  half_variance,
                          a2,           ratio, select(is_quadratic, ratio + ratio, 0.5 * mean + ratio)};

  const Value quadratic = (ratio * z + 2 * sqrt(a2 * ratio)) * z - ratio;
  const Value exponential = arms.scale * max(tail_exponent(z) - log(ratio * inverse + 0.5), 0) - mean;
  const Value change = select(is_quadratic, quadratic, exponential);
  const Value typical_y = exposure * law.spread;
  const auto exceeds = [&](double limit) { return seam(abs(typical_y) > limit); };
  Value corrected = less_linear_correction(drift, arms, exposure, typical_y);
  corrected = guard(exceeds(kLineLimit) && seam(abs(typical_y) <= kSeriesLimit),
                    less_series_correction(drift, arms, exposure), corrected);
  corrected = guard(exceeds(kSeriesLimit), drift - exact_correction(arms, exposure), corrected);
  return {.next = max(mean + change, 0), .log_growth = exposure * change + corrected};
}

}  // namespace pathfold
