// Lattice prices and Greeks against closed forms, published values, a plain tree and the simulation.
#include "tests/lattice/options.hpp"

namespace pathfold::test {
namespace {

class LatticeAccuracy : public LatticeTest {};

TEST_P(LatticeAccuracy, EuropeanPricesAndGreeksAreBlackScholes) {
  std::mt19937 random(1);
  for (int i = 0; i < 40; ++i) {
    const Option option = random_option(random);
    SCOPED_TRACE(option.job());
    const auto moved = [&](double Option::*input, double by) {
      Option other = option;
      other.*input += by;
      return other.closed_form();
    };
    const TradeResult found = result(option, {kAllGreeks});
    EXPECT_NEAR(found.price.mean, option.closed_form(), 2e-5);
    EXPECT_LE(std::abs(found.price.mean - option.closed_form()), found.bias + 1e-7);
    EXPECT_LT(found.bias, 1e-3);
    EXPECT_EQ(found.price.std_error, 0);
    const double up = moved(&Option::spot, 0.01);
    const double down = moved(&Option::spot, -0.01);
    EXPECT_NEAR(found.greeks.at(0).value.mean, (up - down) / 0.02, 1e-5);
    EXPECT_NEAR(found.greeks.at(1).value.mean, (up + down - 2 * option.closed_form()) / 1e-4, 1e-6);
    EXPECT_NEAR(found.greeks.at(2).value.mean,
                (moved(&Option::maturity, -1e-5) - moved(&Option::maturity, 1e-5)) / 2e-5, 1e-4);
  }
}

// Longstaff and Schwartz's put, with 50 exercise dates; the American value is from QuantLib's QdFp engine.
TEST_P(LatticeAccuracy, MatchesPublishedPuts) {
  Option put{.spot = 36, .strike = 40, .rate = 0.06, .trade_keys = "exercise = 50"};
  EXPECT_NEAR(value(put), 4.478, 5e-4);
  put.trade_keys = kAmerican;
  EXPECT_NEAR(value(put), 4.48667442, 5e-5);
}

TEST_P(LatticeAccuracy, EarlyExerciseMatchesAPlainTree) {
  std::mt19937 random(2);
  for (int i = 0; i < 16; ++i) {
    Option option = random_option(random);
    const bool is_american = i % 2 == 0;
    option.trade_keys = is_american ? kAmerican : "exercise = 6";
    EXPECT_NEAR(value(option), option.plain_tree(1800, is_american ? 1 : 300),
                0.015 * option.vol * std::sqrt(option.maturity))
        << option.job();
  }
}

TEST_P(LatticeAccuracy, ConvergesWithoutSwinging) {
  Option put{.strike = 103};
  for (const std::string exercise : {"'european'", "'american'", "[0.31, 0.77]"}) {
    const auto with_steps = [&](int steps) {
      put.trade_keys = fmt::format("exercise = {}\nsteps = {}", exercise, steps);
      return value(put);
    };
    const double limit = with_steps(20'000);
    // A plain tree swings by 0.004 here.
    for (int steps = 500; steps < 560; steps += 3) EXPECT_NEAR(with_steps(steps), limit, 8e-4) << exercise << steps;
    for (int steps = 1; steps < 20; ++steps) EXPECT_NEAR(with_steps(steps), limit, 0.3) << exercise << steps;
  }
}

TEST_P(LatticeAccuracy, WideTreesKeepConverging) {
  EXPECT_NEAR(value({.trade_keys = "steps = 100_000"}), Option().closed_form(), 1e-8);
  EXPECT_NEAR(value({.spot = 36, .strike = 40, .rate = 0.06, .trade_keys = "exercise = 'american'\nsteps = 50_000"}),
              4.48667442, 2e-6);
}

TEST_P(LatticeAccuracy, SinglePrecisionStaysAccurateAtThousandsOfSteps) {
  std::mt19937 random(3);
  const std::vector<std::string> exercises{"'european'", "'american'", "12"};
  for (int i = 0; i < 24; ++i) {
    Option option = random_option(random);
    // Values that barely change from step to step are the hard ones.
    if (i % 2 == 0) option.vol /= 30;
    option.trade_keys = fmt::format("exercise = {}\nsteps = {}", exercises[i % 3], i < 12 ? 2048 : 16384);
    EXPECT_NEAR(value(option, {"simulation.precision=single"}), value(option), 1.5e-4) << option.job();
  }
}

TEST_P(LatticeAccuracy, CurvesDividendsAndPaymentsMeanWhatTheyDoInTheSimulation) {
  const std::vector<std::string> market{"market.rate={times=[0.5,2],values=[0.01,0.06]}",
                                        "asset.A.vol={times=[0.25,1.5],values=[0.35,0.22]}",
                                        "asset.A.dividend_yield={times=[1,2],values=[0.03,0.01]}"};
  for (const std::string dividends :
       {"times = [0.3, 0.9], amounts = [3, 2], proportional = [0, 0.04]", "times = [1.2], amounts = [8]",
        "times = [0.2, 0.6], amounts = [50, 40]", "times = [0.5, 0.7], amounts = [500, 1]"}) {
    for (const bool is_call : {false, true}) {
      const Option option{.strike = 60,
                          .maturity = 1.2,
                          .is_call = is_call,
                          .trade_keys = "payment = 1.5",
                          .asset_keys = "dividends = {" + dividends + "}"};
      std::vector<std::string> simulated = market;
      simulated.insert(simulated.end(), {"trade.t.method=monte_carlo", "simulation.paths=2e6"});
      EXPECT_TRUE(agrees(result(option, simulated).price, value(option, market), 1e-4)) << option.job();
    }
  }
}

TEST_P(LatticeAccuracy, ACallIsExercisedJustBeforeADividend) {
  // The dividend leaves nothing, so the call is a European one that ends on its date.
  const double expected = Option{.maturity = 0.4, .is_call = true}.closed_form();
  for (const double maturity : {0.4, 1.0}) {
    EXPECT_NEAR(value({.maturity = maturity,
                       .is_call = true,
                       .trade_keys = kAmerican,
                       .asset_keys = "dividends = {times = [0.4], amounts = [1000]}"}),
                expected, 2e-4);
  }
}

TEST_P(LatticeAccuracy, APutOnARuinedSpotIsExercisedAtOnce) {
  EXPECT_NEAR(value({.trade_keys = kAmerican, .asset_keys = "dividends = {times = [0.1], amounts = [1000]}"}),
              100 * std::exp(-0.005), 1e-8);
}

TEST_P(LatticeAccuracy, AmericanExerciseFollowsCurves) {
  // Nothing moves in the first half year, so this is the flat put of half a year.
  const double flat = value({.maturity = 0.5, .vol = 0.2 * std::sqrt(2), .rate = 0.1, .trade_keys = kAmerican});
  EXPECT_NEAR(value({.trade_keys = kAmerican},
                    {"market.rate={times=[0.5,1],values=[0,0.05]}", "asset.A.vol={times=[0.5,1],values=[0,0.2]}"}),
              flat, 1e-5);
}

TEST_P(LatticeAccuracy, ADelayedPaymentIsDiscounted) {
  for (const std::string exercise : {"exercise = 'american'\n", "exercise = 4\n"}) {
    EXPECT_NEAR(value({.trade_keys = exercise + "payment = 1.25"}),
                std::exp(-0.05 * 0.25) * value({.trade_keys = exercise}), 1e-9);
  }
}

TEST_P(LatticeAccuracy, AmericanThetaIsTheChangeWithTime) {
  const auto at = [](double maturity) { return Option{.maturity = maturity, .trade_keys = kAmerican}; };
  EXPECT_NEAR(result(at(1), {kAllGreeks}).greeks.at(2).value.mean, (value(at(0.98)) - value(at(1.02))) / 0.04, 2e-3);
}

PATHFOLD_ON_EACH_BACKEND(LatticeAccuracy);

}  // namespace
}  // namespace pathfold::test
