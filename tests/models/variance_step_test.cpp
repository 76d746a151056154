// One quadratic-exponential step, integrated over its draw. Literals compute at once, so no back end takes part.
#include "models/variance_step.hpp"

#include <gtest/gtest.h>

#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <numbers>

namespace pathfold::test {
namespace {

// The mean of term(step). The pieces meet where the exponential arm leaves zero.
template <class Term>
double mean_over_draws(const VarianceLaw& law, double v, double exposure, Term term) {
  const auto step_at = [&](double z) { return draw_variance(law, v, exposure, 0, z); };
  double kink = -1;
  for (double stride = 4; stride > 1e-12; stride /= 2) kink += step_at(kink + stride).next.is(0) ? stride : 0;
  const auto weighted = [&](double z) {
    return term(step_at(z)) * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
  };
  double sum = 0;
  for (int i = -8; i < 5; ++i) {
    sum += boost::math::quadrature::gauss<double, 15>::integrate(weighted, kink + 2 * i, kink + 2 * i + 2);
  }
  return sum;
}

// The exposures lie just within the limit of each form of the correction, and far beyond the last.
TEST(VarianceStep, HasItsTwoMomentsAndIsAMartingale) {
  constexpr double kKept = 0.99;
  constexpr double kSpread = 0.002;
  for (const double least_mean : {0.0, 1e-4, 1e-3, 1e-2}) {
    for (const double v : {1e-5, 1e-3, 2.4e-3, 2.8e-3, 0.04, 1.0}) {
      SCOPED_TRACE(testing::Message() << "v " << v << ", least mean " << least_mean);
      const VarianceLaw law{kKept, least_mean, kSpread};
      const double mean = kKept * v + least_mean;
      const auto change = [&](const VarianceStep& step) { return *step.next.literal() - mean; };
      EXPECT_NEAR(mean_over_draws(law, v, 0, change), 0, 1e-12);
      EXPECT_NEAR(mean_over_draws(law, v, 0, [&](const VarianceStep& step) { return std::pow(change(step), 2); }),
                  2 * kSpread * (mean - least_mean / 2), 1e-12);
      for (const double typical_y : {0.00097, -0.00097, 0.0078, -0.0078, 0.0079, 0.02, -0.02}) {
        const auto growth = [](const VarianceStep& step) { return std::expm1(*step.log_growth.literal()); };
        EXPECT_NEAR(mean_over_draws(law, v, typical_y / kSpread, growth), 0, 1e-9 * (1 + 10 * v)) << typical_y;
      }
    }
  }
}

}  // namespace
}  // namespace pathfold::test
