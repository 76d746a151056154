#include "core/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace pathfold {
namespace {

Estimate estimate_of(const std::vector<double>& values, Centring centring) {
  Sums sums(1);
  for (const double value : values) {
    for (int power = 1; power <= kMoments; ++power)
      sums.add(0, power, std::pow((value - centring.shift) * centring.scale, power));
  }
  return estimate(sums, 0, centring, values.size());
}

TEST(Statistics, MatchASampleWorkedOutByHand) {
  // Deviations -2, -1, 0 and 3: central moments 3.5, 4.5 and 24.5.
  const Estimate found = estimate_of({1, 2, 3, 6}, {2.5, 0.25});
  EXPECT_DOUBLE_EQ(found.mean, 3);
  EXPECT_DOUBLE_EQ(found.std_dev, std::sqrt(14.0 / 3));
  EXPECT_DOUBLE_EQ(found.std_error, std::sqrt(14.0 / 12));
  EXPECT_DOUBLE_EQ(found.skewness, 4.5 / std::pow(3.5, 1.5));
  EXPECT_DOUBLE_EQ(found.excess_kurtosis, -1);
  EXPECT_NEAR((found.high - found.mean) / found.std_error, 3.1824463, 1e-6);  // Student's, for 3 degrees
}

TEST(Statistics, ValuesOfAnySizeKeepTheirSpread) {
  for (const double unit : {1e-200, 1e-9, 1.0, 1e12, 1e200}) {
    const std::vector values{(1e6 - 1) * unit, (1e6 + 1) * unit};
    const Estimate found = estimate_of(values, choose_centring(values, unit, Precision::double_));
    EXPECT_NEAR(found.std_error / unit, 1, 1e-8);
    EXPECT_NEAR(found.excess_kurtosis, -2, 1e-6);
  }
}

TEST(Statistics, AConstantHasNoErrorEvenIfThePilotRoundedDifferently) {
  const Estimate found = estimate_of(std::vector(1000, 0.3), {0.1 + 0.2, 4});
  EXPECT_EQ(found.mean, 0.3);
  EXPECT_EQ(found.std_error, 0);
  EXPECT_TRUE(std::isnan(found.skewness));
}

TEST(Statistics, OnePathHasNoKnownError) {
  const Estimate found = estimate_of({7}, {});
  EXPECT_EQ(found.mean, 7);
  EXPECT_TRUE(std::isnan(found.std_error));
}

}  // namespace
}  // namespace pathfold
