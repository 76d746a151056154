// The crossing chances against a long sum of images in extended precision.
#include "products/crossing.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace pathfold::test {
namespace {

double staying_by_many_images(long double a, long double b, long double variance, long double width) {
  long double sum = 0;
  for (int n = -100; n <= 100; ++n) {
    const long double shift = n * width;
    sum += std::exp(-2 * shift * (shift + b - a) / variance) - std::exp(-2 * (a + shift) * (b + shift) / variance);
  }
  return static_cast<double>(sum);
}

double staying(double a, double b, double variance, double width) {
  return chance_of_staying_between(a, b, variance, width).literal().value();
}

TEST(Crossing, TwoBarriersAreAccurateAtEveryRatioOfVarianceToWidth) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit(1e-9, 1);
  // Cubes crowd the points against one barrier or the other, where the series are slowest.
  const auto place = [&] {
    return random() % 2 == 0 ? std::pow(unit(random), 3) : 1 - std::pow(unit(random), 3) * 0.999;
  };
  for (int i = 0; i < 5000; ++i) {
    const double width = std::pow(10, -3 + 5 * unit(random));
    const double ratio = i % 2 == 0 ? std::pow(10, -4 + 6 * unit(random)) : 0.3 + 0.06 * unit(random);
    const double a = width * place();
    const double b = width * place();
    const double variance = ratio * width * width;
    ASSERT_NEAR(staying(a, b, variance, width), staying_by_many_images(a, b, variance, width), 1e-10)
        << "from " << a / width << " to " << b / width << " of the width, at a ratio of " << ratio;
  }
}

TEST(Crossing, AFarSecondBarrierChangesNothing) {
  const double one_barrier = chance_of_missing(0.1, 0.2, 0.04).literal().value();
  EXPECT_NEAR(one_barrier, 1 - std::exp(-1.0), 1e-15);
  EXPECT_NEAR(staying(0.1, 0.2, 0.04, 50), one_barrier, 1e-15);
}

TEST(Crossing, NoVarianceNeverCrossesAndAHugeOneAlwaysDoes) {
  EXPECT_EQ(chance_of_missing(1e-9, 1e-9, 0).literal(), 1);
  EXPECT_EQ(staying(1e-9, 0.999999, 0, 1), 1);
  EXPECT_EQ(staying(0.5, 0.5, 1e12, 1), 0);
}

}  // namespace
}  // namespace pathfold::test
