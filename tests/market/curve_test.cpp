#include "market/curve.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "market/underlying.hpp"

namespace pathfold {
namespace {

TEST(Curve, DiscountFactorsAreLogLinearBetweenPillars) {
  const Curve curve({1, 3}, {0.02, -0.01});
  EXPECT_DOUBLE_EQ(curve.integral(1), 0.02);
  EXPECT_DOUBLE_EQ(curve.integral(3), -0.03);
  EXPECT_NEAR(std::exp(-curve.integral(2)), std::sqrt(std::exp(-0.02) * std::exp(0.03)), 1e-15);
  EXPECT_THAT(curve.knots(), testing::ElementsAre(1));
}

TEST(Curve, HoldsTheFirstZeroRateAndTheLastForwardRate) {
  const Curve curve({1, 2}, {0.02, 0.03});
  EXPECT_DOUBLE_EQ(curve.integral(0.25), 0.005);
  EXPECT_DOUBLE_EQ(curve.integral(-1), -0.02);
  EXPECT_DOUBLE_EQ(curve.integral(5), 0.06 + 3 * 0.04);
}

TEST(Curve, FlatPillarsGiveTheBitsOfAFlatCurve) {
  const Curve pillars({0.3, 0.7, 2.1}, {0.037, 0.037, 0.037});
  EXPECT_TRUE(pillars.knots().empty());
  EXPECT_EQ(pillars.integral(0.1, 3.3), Curve(0.037).integral(0.1, 3.3));
}

TEST(Curve, VolatilityIsLinearInTotalVarianceAndFlatOutside) {
  const Curve variance = variance_of_volatilities({1, 2}, std::vector{0.2, 0.3});
  EXPECT_DOUBLE_EQ(variance.integral(0.5), 0.5 * 0.04);
  EXPECT_DOUBLE_EQ(variance.integral(1.5), (0.04 + 0.18) / 2);
  EXPECT_DOUBLE_EQ(variance.integral(10), 10 * 0.09);
}

TEST(Curve, RoundingNeverMakesAVarianceNegative) {
  for (int time = 2; time < 100; ++time) {
    const Curve variance = variance_of_volatilities({1, 1.0 * time}, std::vector{0.3, 0.3 / std::sqrt(time)});
    EXPECT_GE(variance.integral(1.25, 1.5), 0) << time;
  }
}

TEST(Curve, RandomCurvesMeetTheirPillarsAndAddUp) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit;
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> times;
    std::vector<double> rates;
    for (int i = 0; i <= trial % 7; ++i) {
      times.push_back(i + 0.1 + 0.8 * unit(random));
      rates.push_back(unit(random) < 0.3 ? 0.03 : 0.1 * unit(random) - 0.03);
    }
    const Curve curve(times, rates);
    for (std::size_t i = 0; i < times.size(); ++i) EXPECT_NEAR(curve.integral(times[i]), rates[i] * times[i], 1e-15);
    const double from = 10 * unit(random) - 1;
    const double to = 10 * unit(random) - 1;
    EXPECT_NEAR(curve.integral(from, to), curve.integral(to) - curve.integral(from), 1e-14);
  }
}

TEST(Underlying, FindsAFixingOnlyAtItsTime) {
  const Underlying underlying{.history = {{-0.5, 90}, {-0.25, 95}}};
  EXPECT_EQ(underlying.fixing_at(-0.25 + 5e-10), 95);
  EXPECT_EQ(underlying.fixing_at(-0.5 - 5e-10), 90);
  EXPECT_EQ(underlying.fixing_at(-0.25 - 4e-9), std::nullopt);
  EXPECT_EQ(underlying.fixing_at(0), std::nullopt);
}

}  // namespace
}  // namespace pathfold
