// The lattice at the edges of its inputs.
#include "tests/lattice/options.hpp"

namespace pathfold::test {
namespace {

class LatticeEdges : public LatticeTest {};

TEST_P(LatticeEdges, TinyAndZeroVolatilityGiveTheForwardsValue) {
  for (const double vol : {0.0, 1e-200, 1e-9, 1e-5, 1e-3}) {
    for (const std::string precision : {"simulation.precision=single", "simulation.precision=double"}) {
      Option call{.vol = vol, .is_call = true, .trade_keys = "steps = 100"};
      EXPECT_NEAR(value(call, {precision}), 100 - 100 * std::exp(-0.05), 1e-5) << vol;
      call.asset_keys = "dividends = {times = [0.5], amounts = [2]}";
      EXPECT_NEAR(value(call, {precision}), 100 - 2 * std::exp(-0.025) - 100 * std::exp(-0.05), 1e-5) << vol;
    }
    const TradeResult put = result({.strike = 120, .vol = vol}, {kAllGreeks});
    EXPECT_NEAR(put.greeks.at(0).value.mean, -1, 1e-8) << vol;
    EXPECT_NEAR(put.greeks.at(1).value.mean, 0, 1e-6) << vol;
  }
}

TEST_P(LatticeEdges, WithoutVolatilityTheBestMomentIsFound) {
  // 100 (exp(-0.05 t) - exp(-0.1 t)) is largest, 25, after 13.9 years.
  EXPECT_NEAR(value({.maturity = 20, .vol = 0, .yield = 0.1, .trade_keys = kAmerican}), 25, 1e-4);
  EXPECT_NEAR(value({.strike = 120, .vol = 0, .trade_keys = "exercise = 'american'\nexercise_from = 0.3"}),
              120 * std::exp(-0.015) - 100, 1e-9);
  EXPECT_NEAR(value({.strike = 120, .vol = 0, .trade_keys = "exercise = 4"}), 120 * std::exp(-0.0125) - 100, 1e-9);
}

TEST_P(LatticeEdges, ExerciseTodayHasTheGreeksOfThePayoff) {
  const TradeResult call =
      result({.strike = 80, .maturity = 3, .vol = 0.03, .rate = -0.05, .is_call = true, .trade_keys = kAmerican},
             {kAllGreeks});
  EXPECT_EQ(call.price.mean, 20);
  EXPECT_EQ(call.greeks.at(0).value.mean, 1);
  EXPECT_EQ(call.greeks.at(1).value.mean, 0);
  EXPECT_NEAR(call.greeks.at(2).value.mean, 0, 1e-9);
}

TEST_P(LatticeEdges, ThetaFadesAtTheExerciseBoundary) {
  // The boundary is near 80.9, and theta falls by 0.17 for each unit of spot above it.
  for (int i = 0; i < 20; ++i) {
    const double spot = 80.5 + 0.1 * i;
    const double theta = result({.spot = spot, .trade_keys = kAmerican}, {kAllGreeks}).greeks.at(2).value.mean;
    EXPECT_NEAR(theta, std::min(0.0, -0.17 * (spot - 80.9)), 0.15) << spot;
  }
}

TEST_P(LatticeEdges, MaturityTodayOrPast) {
  EXPECT_EQ(value({.strike = 110, .maturity = 0, .trade_keys = kAmerican}), 10);
  EXPECT_EQ(value({.strike = 110, .maturity = -0.5, .trade_keys = kAmerican}), 0);
  Option unpaid{.strike = 110, .maturity = -0.5, .trade_keys = "payment = 0.25"};
  EXPECT_THROW(value(unpaid), InputError);
  unpaid.asset_keys = "history = {times = [-0.5], values = [90]}";
  EXPECT_NEAR(value(unpaid), 20 * std::exp(-0.0125), 1e-12);
  EXPECT_EQ(result(unpaid, {kAllGreeks}).greeks.at(0).value.mean, 0);
}

TEST_P(LatticeEdges, ExtremeInputsKeepTheirRelativeAccuracy) {
  for (Option option : {Option{.vol = 5}, Option{.maturity = 100, .vol = 1.9, .rate = 0.01}, Option{.maturity = 1e-7},
                        Option{.spot = 1e-30, .strike = 1e-30}, Option{.spot = 1e40, .strike = 2e40},
                        Option{.strike = 1e-9}, Option{.strike = 1e9}, Option{.maturity = 150, .rate = -0.2}}) {
    for (const bool is_call : {false, true}) {
      option.is_call = is_call;
      const double tolerance = 2e-5 * option.closed_form() + 1e-9 * option.spot;
      for (const std::string precision : {"simulation.precision=single", "simulation.precision=double"}) {
        EXPECT_NEAR(value(option, {precision}), option.closed_form(), std::abs(tolerance)) << option.job();
      }
    }
  }
  EXPECT_NEAR(value({.strike = 0, .yield = 0.02, .is_call = true}), 100 * std::exp(-0.02), 1e-9);
  EXPECT_NEAR(value({.strike = 0, .vol = 0.003, .is_call = true, .trade_keys = "steps = 16384"},
                    {"simulation.precision=single"}),
              100, 1e-5);
  EXPECT_EQ(value({.strike = 0, .trade_keys = kAmerican}), 0);
}

TEST_P(LatticeEdges, MoreRightsAreNeverWorthLess) {
  std::mt19937 random(4);
  for (int i = 0; i < 20; ++i) {
    Option option = random_option(random);
    option.asset_keys = fmt::format("dividends = {{times = [{}], amounts = [{}]}}", option.maturity * (i + 1) / 20, i);
    TradeResult fewer = result(option);
    for (const char* keys : {"exercise = 3", "exercise = 300", kAmerican}) {
      option.trade_keys = keys;
      const TradeResult more = result(option);
      EXPECT_GE(more.price.mean, fewer.price.mean - 2 * (more.bias + fewer.bias)) << option.job();
      fewer = more;
    }
  }
}

PATHFOLD_ON_EACH_BACKEND(LatticeEdges);

}  // namespace
}  // namespace pathfold::test
