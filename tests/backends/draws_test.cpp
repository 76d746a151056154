// The law of the normal draws. Two share one word, so that needs more proof than Box-Muller's formula.
#include <fmt/core.h>

#include <cmath>
#include <complex>
#include <numbers>

#include "program/builder.hpp"
#include "support/pricing.hpp"

namespace pathfold::test {
namespace {

double upper_tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

// Visits the pair of each word below `end`.
template <class Visit>
void for_each_pair(u64 end, Visit visit) {
  for (u64 word = 0; word < end; ++word) {
    const double radius = std::sqrt(-2 * std::log((static_cast<double>(word) + 0.5) / 0x1p32));
    visit(std::polar(radius, 2 * std::numbers::pi * (static_cast<u32>(word * kAngleMultiplier) + 0.5) / 0x1p32));
  }
}

// No other word has a radius of 4.5, so these counts are exact.
TEST(NormalLattice, HasTheRightShareOfPointsInEachFarTail) {
  for (const double level : {4.5, 5.0, 5.5, 6.0}) {
    std::array<int, 8> beyond{};
    for_each_pair(1 << 18, [&](std::complex<double> pair) {
      const std::complex<double> eighth_turn = std::polar(1.0, std::numbers::pi / 4);
      for (int& count : beyond) count += static_cast<int>((pair *= eighth_turn).real() > level);
    });
    const double expected = 0x1p32 * upper_tail(level);
    for (const int count : beyond) EXPECT_NEAR(count, expected, 1 + std::pow(expected, 0.3)) << level;
  }
}

// It takes minutes: --gtest_also_run_disabled_tests.
TEST(NormalLattice, DISABLED_HasTheMomentsOfTwoIndependentNormals) {
  std::array<long double, 8> sums{};
  for_each_pair(u64{1} << 32, [&](std::complex<double> pair) {
    const double x = pair.real();
    const double y = pair.imag();
    const std::array errors{x, y, x * x - 1, y * y - 1, x * y, x * x * x * x - 3, y * y * y * y - 3, x * x * y * y - 1};
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += errors[i];
  });
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const auto error = static_cast<double>(sums[i] / 0x1p32);
    fmt::print("moment {} is off by {:.1e}\n", i, error);
    EXPECT_LT(std::abs(error), i < 2 ? 1e-9 : i < 5 ? 1e-8 : 3e-7);
  }
}

using NormalDraws = OnEachBackend;
PATHFOLD_ON_EACH_BACKEND(NormalDraws);

// Each statistic is a mean over a path's steps. On a GPU there are 2^36 draws.
TEST_P(NormalDraws, HaveTheMomentsAndTailsOfTheNormalLawAndNoSerialCorrelation) {
  constexpr int kSteps = 64;
  const u64 paths = u64{1} << (GetParam() == "cpu" ? 18 : 30);
  const double draws = static_cast<double>(paths) * kSteps;
  Builder builder(kSteps);
  const Value z = builder.normal();
  const Value other_factor = builder.normal();
  const Value z2 = z * z;
  struct Statistic {
    std::string name;
    double variance;
  };
  std::vector<Statistic> statistics;
  const auto expect_zero_mean = [&](const std::string& name, Value term, double variance) {
    const Builder::State sum = builder.carry(0);
    builder.advance(sum, builder.current(sum) + term);
    builder.output(builder.last(sum));
    statistics.push_back({name, variance});
  };
  expect_zero_mean("z", z, 1);
  expect_zero_mean("z^2", z2 - 1, 2);
  expect_zero_mean("z^3", z2 * z, 15);
  expect_zero_mean("z^4", z2 * z2 - 3, 96);
  expect_zero_mean("z^6", z2 * z2 * z2 - 15, 10170);
  for (const double level : {1, 2, 3, 4, 5, 6}) {
    const double chance = upper_tail(level);
    if (chance * draws < 50) break;
    expect_zero_mean(fmt::format("above {}", level), (z > level) - chance, chance * (1 - chance));
    expect_zero_mean(fmt::format("below -{}", level), (z < -level) - chance, chance * (1 - chance));
  }
  expect_zero_mean("two factors", z * other_factor, 1);
  expect_zero_mean("two factors' squares", (z2 - 1) * (other_factor * other_factor - 1), 4);
  Value earlier = z;
  for (int lag = 1; lag <= 3; ++lag) {
    const Builder::State kept = builder.carry(0);
    builder.advance(kept, std::exchange(earlier, builder.current(kept)));
    expect_zero_mean(fmt::format("lag {}", lag), z * earlier, 1);
    expect_zero_mean(fmt::format("lag {} of squares", lag), (z2 - 1) * (earlier * earlier - 1), 4);
  }
  const Kernel kernel = lower(std::move(builder).finish());
  const std::vector<Centring> centring(kernel.outputs);
  for (const Precision precision : {Precision::single, Precision::double_}) {
    const Sums sums = this_backend()
                          .load(kernel, precision)
                          ->sum({2027}, std::array{PathRange{0, paths}}, 16 * kRoundPaths, centring)[0];
    double worst = 0;
    for (int i = 0; i < kernel.outputs; ++i) {
      const double score = static_cast<double>(sums.total(i, 1)) / std::sqrt(statistics[i].variance * draws);
      EXPECT_LT(std::abs(score), 4) << statistics[i].name << " in " << name_of(precision);
      worst = std::max(worst, std::abs(score));
    }
    fmt::print("the worst of {} statistics is {:.2f} standard errors off\n", kernel.outputs, worst);
  }
}

}  // namespace
}  // namespace pathfold::test
