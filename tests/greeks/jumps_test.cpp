// Greeks of payoffs that jump, in the many ways that a script can spell a boundary.
#include "jobs.hpp"

namespace pathfold::test {
namespace {

using JumpGreeks = GreeksOnEachBackend;
PATHFOLD_ON_EACH_BACKEND(JumpGreeks);

// Left to itself, the engine would take bumps for most of these.
const Settings kManySobolPoints{"simulation.sampler=sobol", "simulation.paths=524288",
                                "simulation.greek_method=tangent"};

TEST_P(JumpGreeks, OneBoundaryCountsOnceHoweverItIsWritten) {
  for (const char* script :
       {"on maturity { if spot > 100 and spot >= 100 and 2 * spot > 200 { pay 1 } }",
        "on maturity { if spot / 100 > 1 and log(spot) > log(100) and spot * spot > 1e4 { pay 1 } }",
        "on maturity { pay 2\n if spot <= 100 { pay -1 }\n pay -1 }",
        "on maturity { if max(spot - 100, 0) > 0 { pay 1 } }", "on maturity { pay min(floor(spot / 100), 1) }"}) {
    SCOPED_TRACE(script);
    expect_greeks(result(script_job(script), kManySobolPoints), digital_value);
  }
}

TEST_P(JumpGreeks, ABoundaryInATailMayHaveTwoSpellings) {
  for (const auto& [strike, test] : {std::pair{150.0, "(spot / 100)^4 > 1.5^4"}, {250.0, "spot / 100 > 2.5"}}) {
    const auto twice = [strike = strike](Inputs in) { return 2 * digital_at(in, strike); };
    const std::string script = "on maturity { pay (spot > " + std::to_string(strike) + ") + (" + test + ") }";
    expect_greeks(result(script_job(script), kManySobolPoints), twice);
  }
}

TEST_P(JumpGreeks, AnAutocallsCouponLevelMayBeItsKnockIn) {
  const std::string note = market_of() +
                           "[[trade]]\nid = 't'\ntype = 'autocall'\nassets = ['A']\nmaturity = 3\ninitial = [100]\n"
                           "notional = 100\nobservations = 3\nmonitoring = 3\ncall_level = 1\ncoupon = 0.1\n"
                           "coupon_level = 0.6\nknock_in = 0.6\n";
  const auto by = [&](const std::string& method) {
    return result(note, {"simulation.paths=2097152", "simulation.greeks=['vega']", "simulation.greek_method=" + method})
        .greeks.at(0);
  };
  const GreekResult bumped = by("auto");
  EXPECT_EQ(bumped.method(), "bump");
  EXPECT_TRUE(agrees(by("adjoint").value, bumped.value.mean, 2 * bumped.value.std_error));
}

TEST_P(JumpGreeks, ABranchThatDoesNotJumpAddsNothing) {
  const TradeResult call = result(script_job("on maturity { if spot > 100 { pay spot - 100 } }"), kManySobolPoints);
  expect_greeks(call, call_value);
  EXPECT_EQ(call.greeks.at(0).method(), "tangent+boundary");
}

TEST_P(JumpGreeks, TwoBoundariesMayBeClose) {
  const auto range = [](Inputs in) { return digital_at(in, 110) - digital_at(in, 114); };
  expect_greeks(result(script_job("on maturity { if spot > 110 and spot < 114 { pay 1 } }"), kManySobolPoints), range);
}

TEST_P(JumpGreeks, TwoBoundariesMayBeVeryClose) {
  const auto range = [](Inputs in) { return digital_at(in, 120) - digital_at(in, 122); };
  expect_greeks(result(script_job("on maturity { if spot > 120 and spot < 122 { pay 1 } }"), kManySobolPoints), range);
}

TEST_P(JumpGreeks, BoundariesThatTieMayMoveApart) {
  const TradeResult gap = result(script_job("on maturity { pay (spot > 100) - (spot > spot(today)) }"),
                                 {"simulation.sampler=sobol", "simulation.greeks=['delta']"});
  expect_greeks(gap, digital_value, {}, 1);
}

TEST_P(JumpGreeks, ANearDateHasAWindowOfItsOwn) {
  const auto both = [](Inputs in) {
    return digital_at(in, 102) + digital_at({in.spot, in.vol, in.rate, in.time - 0.996}, 102);
  };
  const std::string job = script_job("on dates { if spot > 102 { pay 1 } }", "schedules = {dates = [0.004, 1]}\n");
  expect_greeks(result(job, kManySobolPoints), both);
}

TEST_P(JumpGreeks, TwoAssetsThatMoveAlmostTogether) {
  const std::string job = script_job("on maturity { pay all(spot > 100) }", "assets = ['A', 'B']\n") +
                          "[asset.B]\nmodel = 'black_scholes'\nspot = 100\nvol = 0.2\n";
  for (const double correlation : {0.9, 0.99}) {
    const TradeResult digital = result(job, {"simulation.greeks=['correlation']", "simulation.paths=1048576",
                                             "market.correlation=" + std::to_string(correlation)});
    const double density = std::exp(-0.05 - 0.15 * 0.15 / (1 + correlation)) /
                           (2 * std::numbers::pi * std::sqrt(1 - correlation * correlation));
    EXPECT_TRUE(agrees(digital.greeks.at(0).value, density, 0.01 * density));
  }
}

TEST_P(JumpGreeks, ARunningMinimumEndsAtTheSpot) {
  for (const double barrier : {90.0, 99.9}) {
    const auto no_touch = [&](Inputs in) {
      const Inputs mirrored{barrier * barrier / in.spot, in.vol, in.rate, in.time};
      return digital_at(in, barrier) -
             std::pow(barrier / in.spot, 2 * in.rate / (in.vol * in.vol) - 1) * digital_at(mirrored, barrier);
    };
    const std::string script = "low = 1000\nthroughout { low = min(low, lowest_spot) }\non maturity { pay low > " +
                               std::to_string(barrier) + " }";
    expect_greeks(result(script_job(script), {"simulation.paths=1048576"}), no_touch);
  }
}

TEST_P(JumpGreeks, ARangeAccrualIsASumOfDigitals) {
  const auto accrual = [](Inputs in) {
    double sum = 0;
    for (int i = 0; i < 24; ++i) {
      Inputs until = in;
      until.time -= i / 24.0;
      sum += std::exp(-in.rate * in.time) * normal_cdf(d2_of(until, 95));
    }
    return sum;
  };
  const std::string script = "days = 0\non dates { if spot > 95 { days = days + 1 } }\non maturity { pay days }";
  for (const std::string method : {"tangent", "adjoint"}) {
    expect_greeks(result(script_job(script, "schedules = {dates = 24}\n"), {"simulation.greek_method=" + method}),
                  accrual);
  }
}

// With two dates the price is an integral over the first.
TEST_P(JumpGreeks, ADiscreteBarrierRightBesideTheSpot) {
  const auto knock_out = [](Inputs in) {
    const double first = in.time - 0.98;
    const double deviation = in.vol * std::sqrt(first);
    const double lowest = -d2_of({in.spot, in.vol, in.rate, first}, 99.9);
    double sum = 0;
    for (int i = 0; i < 4000; ++i) {
      const double z = lowest + (i + 0.5) * 0.002;
      const double spot = in.spot * std::exp(in.rate * first + deviation * (z - 0.5 * deviation));
      sum += 0.002 * std::exp(-0.5 * z * z) * call_value({spot, in.vol, in.rate, 0.98});
    }
    return sum * std::exp(-in.rate * first) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  };
  const std::string script =
      "alive = 1\non dates { if spot <= 99.9 { alive = 0 } }\non maturity { pay alive * max(spot - 100, 0) }";
  for (const std::string& job :
       {call_job("type = 'barrier'\nknock = 'down_out'\nbarrier = 99.9\nmonitoring = [0.02]\n"),
        script_job(script, "schedules = {dates = [0.02]}\n")}) {
    const TradeResult found = result(job, {"simulation.paths=524288"});
    expect_greeks(found, knock_out);
    EXPECT_LT(found.greeks.at(0).value.std_error, 0.03 * found.greeks.at(0).value.mean);
  }
}

// An up-and-out call with its barrier at 130, by backward quadrature over cells that end on the barrier.
std::function<double(double)> weekly_knock_out() {
  constexpr int kDates = 52;
  constexpr int kCells = 500;
  constexpr double kCell = 0.003;
  const double deviation = 0.2 / std::sqrt(kDates);
  const auto position = [](int cell) { return std::log(130.0) - (cell + 0.5) * kCell; };
  const auto discounted_mean = [=](const std::vector<double>& values, double from) {
    const int nearest = static_cast<int>((position(0) - from) / kCell);
    double sum = 0;
    for (int cell = std::max(nearest - 70, 0); cell < std::min(nearest + 70, kCells); ++cell)
      sum += values[cell] * std::exp(-0.5 * std::pow((position(cell) - from - 0.03 / kDates) / deviation, 2));
    return sum * std::exp(-0.05 / kDates) * kCell / deviation * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  };
  std::vector<double> values(kCells);
  for (int cell = 0; cell < kCells; ++cell) values[cell] = std::max(std::exp(position(cell)) - 100, 0.0);
  for (int date = 1; date < kDates; ++date) {
    const std::vector<double> later = values;
    for (int cell = 0; cell < kCells; ++cell) values[cell] = discounted_mean(later, position(cell));
  }
  return [=](double spot) { return discounted_mean(values, std::log(spot)); };
}

TEST_P(JumpGreeks, DatesThatCannotReachABarrierAddNoNoiseToGamma) {
  const auto value = weekly_knock_out();
  const double expected = (value(100.1) - 2 * value(100) + value(99.9)) / 0.01;
  const Estimate gamma = result(call_job("type = 'barrier'\nknock = 'up_out'\nbarrier = 130\nmonitoring = 52\n"),
                                {"simulation.paths=524288", "simulation.greeks=['gamma']"})
                             .greeks.at(0)
                             .value;
  EXPECT_TRUE(agrees(gamma, expected, 0.005 * std::abs(expected)));
  EXPECT_LT(gamma.std_error, 0.1 * std::abs(expected));
}

TEST_P(JumpGreeks, ASmallPaymentOnAnEarlyDateStillBendsThePrice) {
  const auto value = [](Inputs in) {
    return call_value(in) + 0.1 * digital_at({in.spot, in.vol, in.rate, in.time - 0.996}, 101.3);
  };
  const std::string script = "on dates { if spot > 101.3 { pay 0.1 } }\non maturity { pay max(spot - 100, 0) }";
  expect_greeks(result(script_job(script, "schedules = {dates = [0.004]}\n"), {"simulation.greeks=['gamma']"}), value,
                {}, 1);
}

TEST_P(JumpGreeks, ANarrowRangeOnAnEarlyDateStillBendsThePrice) {
  for (const double low : {98.0, 102.5}) {
    const auto value = [low](Inputs in) {
      const Inputs early{in.spot, in.vol, in.rate, in.time - 0.996};
      return call_value(in) + 5 * (digital_at(early, low) - digital_at(early, low + 1.5));
    };
    const std::string script = "on dates { if spot > " + std::to_string(low) + " and spot < " +
                               std::to_string(low + 1.5) + " { pay 5 } }\non maturity { pay max(spot - 100, 0) }";
    expect_greeks(result(script_job(script, "schedules = {dates = [0.004]}\n"), {"simulation.greeks=['gamma']"}), value,
                  {}, 1);
  }
}

TEST_P(JumpGreeks, ALargeForwardDoesNotHideAnEarlyDigital) {
  const auto value = [](Inputs in) {
    return 10 * in.spot + digital_at({in.spot, in.vol, in.rate, in.time - 0.92}, 103);
  };
  const std::string script = "on dates { if spot > 103 { pay 1 } }\non maturity { pay 10 * spot }";
  expect_greeks(result(script_job(script, "schedules = {dates = [0.08]}\n"), {"simulation.greeks=['gamma']"}), value,
                {}, 1);
}

TEST_P(JumpGreeks, ARareCrossingThatARunMissesIsInItsError) {
  const auto digital = [](Inputs in) { return digital_at(in, 62); };
  for (const std::string method : {"tangent", "bump"}) {
    for (int seed = 0; seed < 20; ++seed) {
      const Results results =
          price(call_job("type = 'digital'\n"),
                {"trade.t.strike=62", "simulation.paths=2048", "simulation.importance_sampling=false",
                 "simulation.greek_method=" + method, "simulation.seed=" + std::to_string(seed)},
                this_backend());
      expect_greeks(results.trades.at(0), digital);
      EXPECT_DOUBLE_EQ(results.portfolio_greeks.at(0).value.std_error, results.trades[0].greeks[0].value.std_error);
    }
  }
}

TEST_P(JumpGreeks, MertonsIntensityHasItsLikelihoodRatio) {
  const auto merton = [](double intensity) {
    const double growth = std::exp(-0.1 + 0.5 * 0.15 * 0.15);
    double sum = 0;
    double chance = std::exp(-intensity);
    for (int n = 0; n < 40; chance *= intensity / ++n) {
      sum += chance * call_value({100 * std::pow(growth, n) * std::exp(intensity * (1 - growth)),
                                  std::sqrt(0.04 + n * 0.15 * 0.15)});
    }
    return sum;
  };
  const std::string job =
      call_job(kCall, "model = 'merton'\nvol = 0.2\njump_intensity = 1\njump_mean = -0.1\njump_vol = 0.15\n");
  for (const double intensity : {0.0, 0.7}) {
    const TradeResult call = result(job, {"simulation.greeks=['parameters']", "simulation.paths=524288",
                                          "asset.A.jump_intensity=" + std::to_string(intensity)});
    const GreekResult& greek = greek_named(call.greeks, "parameter:A:jump_intensity");
    EXPECT_TRUE(agrees(greek.value, (merton(intensity + 1e-6) - merton(intensity)) / 1e-6));
    EXPECT_EQ(greek.method(), intensity == 0 ? "bump" : "tangent+likelihood_ratio");
  }
}

}  // namespace
}  // namespace pathfold::test
