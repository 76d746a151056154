// Custom models against closed forms and built-in models.
#include "script_jobs.hpp"

namespace pathfold::test {
namespace {

using testing::HasSubstr;

std::string custom_market(const std::string& asset, const std::string& simulation = "paths = 20000") {
  return fmt::format("[simulation]\nseed = 11\n{}\n[market]\nrate = 0.05\n[asset.A]\nmodel = 'custom'\n{}\n",
                     simulation, asset);
}

void expect_output(const TradeResult& trade, const std::string& name, double expected) {
  EXPECT_TRUE(agrees(output_of(trade, name), expected)) << name;
}

const std::string kGbm = R"toml(spot = 100
dividend_yield = 0.01
parameters.sigma = 0.3
state.S = { drift = "rate * S - S * dividend_yield", diffusion = "sigma * S", scheme = "log_euler" }
)toml";
const std::string kAsianTrade =
    "[[trade]]\nid = 'a'\ntype = 'asian'\noption = 'call'\nstrike = 100\nmaturity = 1\nfixings = 12\n";

TEST(CustomModel, GeometricBrownianMotionMatchesItsClosedForms) {
  const Results results = price(custom_market(kGbm, "paths = 200000") +
                                script_trade("on maturity { pay max(spot - 110, 0) } report m2 = spot^2"));
  const double d = (std::log(100 / 110.0) + 0.04) / 0.3 + 0.15;
  const double call = 100 * std::exp(-0.01) * gaussian_cdf(d) - 110 * std::exp(-0.05) * gaussian_cdf(d - 0.3);
  EXPECT_NEAR(results.trades[0].price.mean, call, 4 * results.trades[0].price.std_error);
  expect_output(results.trades[0], "m2", 1e4 * std::exp(0.08 + 0.09));
  EXPECT_TRUE(results.exact);
  EXPECT_EQ(results.times.size(), 2U);
}

TEST(CustomModel, GeometricBrownianMotionIsTheBuiltInModelStepForStep) {
  const std::string custom = custom_market(kGbm) + kAsianTrade;
  std::string built_in = moving_market("dividend_yield = 0.01") + kAsianTrade;
  built_in.replace(built_in.find("seed = 7"), 8, "seed = 11");
  EXPECT_NEAR(price(custom).trades[0].price.mean, price(built_in).trades[0].price.mean, 1e-11);
  EXPECT_EQ(count_in_loop(custom), count_in_loop(built_in));
}

TEST(CustomModel, OrnsteinUhlenbeckMatchesItsMomentsBelowZero) {
  for (const double speed : {2.0, 20.0}) {
    const TradeResult trade =
        price(custom_market(fmt::format("spot = -1\nparameters.k = {}\n"
                                        "state.X = {{ drift = 'k * (-0.5 - X)', diffusion = 0.5 }}",
                                        speed),
                            "paths = 10000") +
              script_trade("report mean = spot; report square = spot^2; report below = spot < -0.6"))
            .trades[0];
    const double mean = -0.5 - 0.5 * std::exp(-speed);
    const double variance = 0.25 * -std::expm1(-2 * speed) / (2 * speed);
    expect_output(trade, "mean", mean);
    expect_output(trade, "square", mean * mean + variance);
    expect_output(trade, "below", gaussian_cdf((-0.6 - mean) / std::sqrt(variance)));
  }
}

// The mean distance at maturity from the exact solution, which a second variable follows on the same factor.
double strong_error(const std::string& equation, const std::string& exact, const std::string& scheme, int steps) {
  const std::string asset = fmt::format(
      "spot = 1\nstate.X = {{ {}, scheme = '{}' }}\n"
      "state.W = {{ initial = 0, drift = 0, diffusion.X = 1 }}",
      equation, scheme);
  const std::string job = custom_market(asset, fmt::format("paths = 4000\nsteps_per_year = {}", steps));
  return output_of(price(job + script_trade("report e = abs(spot - (" + exact + "))")).trades[0], "e").mean;
}

TEST(CustomModel, MilsteinHasStrongOrderOneAndEulerOneHalf) {
  const std::pair<std::string, std::string> cases[] = {
      {"drift = '0.1 * X', diffusion = '0.5 * X'", "exp(-0.025 + 0.5 * state.W)"},
      {"drift = 'X / 8', diffusion = 'sqrt(1 + X^2) / 2'",
       "(1 + sqrt(2)) / 2 * exp(state.W / 2) - exp(-state.W / 2) / (2 + sqrt(8))"},
      {"drift = 0, diffusion = '2 * W'", "state.W^2 + 1 - time"},
  };
  for (const auto& [equation, exact] : std::span(cases).first(2)) {
    const auto order = [&](const std::string& scheme) {
      return std::log(strong_error(equation, exact, scheme, 16) / strong_error(equation, exact, scheme, 256)) /
             std::log(16);
    };
    EXPECT_NEAR(order("milstein"), 1, 0.1) << equation;
    EXPECT_NEAR(order("euler"), 0.5, 0.1) << equation;
  }
  // Here the correction comes from another variable, and makes the step exact.
  EXPECT_LT(strong_error(cases[2].first, cases[2].second, "milstein", 16), 1e-12);
}

TEST(CustomModel, AFloorKeepsASquareRootProcessAliveAndItsMeanRight) {
  for (const std::string scheme : {"euler", "milstein"}) {
    const TradeResult trade =
        price(custom_market(
                  "spot = 0.04\nstate.v = { drift = '0.5 * (0.06 - v)', diffusion = '0.6 * sqrt(v)', floor = 0, "
                  "scheme = '" +
                  scheme + "' }") +
              script_trade("report mean = spot; report below = spot < 0"))
            .trades[0];
    expect_output(trade, "mean", 0.06 - 0.02 * std::exp(-0.5));
    EXPECT_EQ(output_of(trade, "below").mean, 0);
  }
}

TEST(CustomModel, AbsorptionIsExactForBrownianMotionOnCoarseSteps) {
  const TradeResult trade = price(custom_market("spot = 1\nstate.X = { drift = 0, diffusion = 1, absorb = 0 }",
                                                "paths = 100000\nsteps_per_year = 4") +
                                  script_trade("report mean = spot; report absorbed = spot <= 0"))
                                .trades[0];
  expect_output(trade, "mean", 1);
  expect_output(trade, "absorbed", 2 * gaussian_cdf(-1));
}

TEST(CustomModel, TheLowestSpotIsNeverBelowTheBound) {
  for (const std::string bound : {"absorb", "floor"}) {
    const TradeResult trade =
        price(
            custom_market("spot = 2\nstate.X = { drift = 0, diffusion = 1, " + bound + " = 1.5 }",
                          "paths = 1000\nsteps_per_year = 4") +
            script_trade("m = 2; throughout { m = min(m, lowest_spot) }  report below = m < 1.5; report at = m <= 1.5"))
            .trades[0];
    EXPECT_EQ(output_of(trade, "below").mean, 0) << bound;
    EXPECT_GT(output_of(trade, "at").mean, 0.5) << bound;
  }
}

TEST(CustomModel, HestonMatchesTheBuiltInModel) {
  const std::string call = "[[trade]]\nid = 'c'\ntype = 'vanilla'\noption = 'call'\nstrike = 125\nmaturity = 1\n";
  const Estimate custom = price(custom_market(R"toml(spot = 100
correlations.S.v = -0.7
state.S = { drift = "rate * S", diffusion = "sqrt(v) * S", scheme = "log_euler" }
state.v = { initial = 0.04, drift = "1.5 * (0.04 - v)", diffusion = "0.5 * sqrt(v)", floor = 0 })toml") +
                                call)
                              .trades[0]
                              .price;
  const Estimate built_in =
      price(
          "[simulation]\npaths = 50000\nseed = 1\n[market]\nrate = 0.05\n[asset.A]\nmodel = 'heston'\n"
          "spot = 100\nv0 = 0.04\nkappa = 1.5\ntheta = 0.04\nxi = 0.5\nrho = -0.7\n" +
          call)
          .trades[0]
          .price;
  EXPECT_NEAR(custom.mean, built_in.mean, 4 * std::hypot(custom.std_error, built_in.std_error));
}

TEST(CustomModel, CorrelationsMayBeSingularOrDependOnTime) {
  const auto covariances = [](const std::string& correlations) {
    return price(custom_market("spot = 0\nstate.X = { drift = 0, diffusion = 1 }\n"
                               "state.Y = { initial = 0, drift = 0, diffusion = 1 }\n"
                               "state.Z = { initial = 0, drift = 0, diffusion = 1 }\ncorrelations = " +
                                   correlations,
                               "paths = 50000\nsteps_per_year = 4") +
                 script_trade("report xy = spot * state.Y; report yz = state.Y * state.Z; report zz = state.Z^2"))
        .trades[0];
  };
  const TradeResult singular = covariances("{ X.Y = 1, X.Z = -0.5, Z.Y = -0.5 }");
  expect_output(singular, "xy", 1);
  expect_output(singular, "yz", -0.5);
  expect_output(singular, "zz", 1);
  expect_output(covariances("{ X.Y = 'time' }"), "xy", 0.5);
  EXPECT_THROW(covariances("{ X.Y = '3 * time' }"), RunError);
}

TEST(CustomModel, SpotsTakePartInTheMarketsCorrelationAndShareTheirCode) {
  const std::string job = R"toml([simulation]
paths = 100000
seed = 5
[market]
rate = 0
correlation = 0.6
[asset.A]
model = "custom"
spot = 0
state.X = { drift = 0, diffusion = { U = 3, V = 4 } }
correlations.U.V = 0
[asset.B]
model = "custom"
spot = 0
state.X = { drift = 0, diffusion = { U = 1, V = -2 } }
correlations.U.V = 0.25
[asset.C]
model = "black_scholes"
spot = 1
vol = 0.5
)toml" + script_trade("report aa = spot[A]^2; report bb = spot[B]^2; report ab = spot[A] * spot[B]\n"
                      "report ac = spot[A] * log(spot[C])",
                      "assets = ['A', 'B', 'C']");
  const TradeResult trade = price(job).trades[0];
  expect_output(trade, "aa", 25);
  expect_output(trade, "bb", 4);
  expect_output(trade, "ab", 0.6 * 5 * 2);
  expect_output(trade, "ac", 0.6 * 5 * 0.5);
  const Job read = read_job({"job.toml", job});
  EXPECT_EQ(read.assets[0].model->family(), read.assets[1].model->family());
}

TEST(CustomModel, FollowsTheRateCurveAndTime) {
  const auto integrate = [](const std::string& drift, double expected) {
    const Results results =
        price(custom_market("spot = 0\nstate.X = { drift = '" + drift + "', diffusion = 0 }", "paths = 4") +
                  script_trade("report x = spot"),
              {"market.rate={ times = [0.3, 1], values = [0.1, 0.17] }"});
    EXPECT_NEAR(output_of(results.trades[0], "x").mean, expected, 1e-12) << drift;
    return results.times.size() - 1;
  };
  EXPECT_EQ(integrate("2 * rate", 0.34), 1U);
  integrate("rate^2", 0.003 + 0.028);
  integrate("time", 0.5);
}

TEST(CustomModel, ASpotThatBecomesNanFailsEvenAPayoffThatOnlyComparesIt) {
  const std::string market =
      custom_market("spot = 1\nstate.X = { drift = 0, diffusion = '2 * sqrt(X)' }", "paths = 500");
  EXPECT_THROW(price(market + script_trade("on maturity { pay spot > 1 }")), RunError);
  EXPECT_THROW(price(market + script_trade("report p = spot > 1")), RunError);
  EXPECT_THROW(
      price(market + "[[trade]]\nid = 'd'\ntype = 'digital'\noption = 'call'\nstrike = 1\ncash = 1\nmaturity = 1"),
      RunError);
}

TEST(CustomModel, MistakesAreNamed) {
  const auto expect = [](const std::string& asset, const std::string& message) {
    const std::string problems = problems_in(custom_market(asset) + script_trade("report x = spot"));
    EXPECT_THAT(problems, HasSubstr(message));
    EXPECT_EQ(problems.find("job.toml", 1), std::string::npos) << problems;
  };
  const std::string x = "spot = 1\nstate.X = { drift = 0, diffusion = ";
  const std::string y = x + "1 }\nstate.Y = { drift = 0, diffusion = 1";
  expect("spot = 1", "state: missing");
  expect(x + "'sigm * X' }\nparameters.sigma = 1",
         ":9:37: asset.A.state.X.diffusion: unknown name \"sigm\"; did you mean");
  expect(x + "'X +' }", "expected a value");
  expect(x + "'X[1]' }", "holds only numbers, names");
  expect(x + "'log(X - 1)' }", "diffusion: is not a finite number");
  expect(x + "1 }\nparameters.k = 1", "k: no equation uses it");
  expect(x + "1 }\nparameters.rate = 1", "already has a meaning");
  expect(x + "1 }\ndividend_yield = 0.01", "dividend_yield: no equation uses it");
  expect(x + "1, initial = 1 }", "the first variable is the spot");
  expect(x + "1, floor = 2 }", "spot: is 1; expected at least");
  expect(x + "1, floor = 0, absorb = 0 }", "only one of the two");
  expect(x + "1, floor = 0, scheme = 'log_euler' }", "does not go with");
  expect(x + "1, flor = 0 }", "did you mean \"floor\"");
  expect(x + "{ U = 'X', V = 1 }, scheme = 'milstein' }", "cross terms");
  expect(y + " }", "initial: missing");
  expect(y + ", initial = 'X' }", "expected only numbers and parameters");
  expect(y + ", initial = 0, scheme = 'log_euler' }", "expected a positive number");
  expect(y + ", initial = 0 }\ncorrelations.X.Z = 0.5", "unknown Brownian factor");
  expect(y + ", initial = 0 }\ncorrelations = { X.Y = 0.5, Y.X = 0.5 }", "each pair of different factors once");
  expect(y + ", initial = 0 }\ncorrelations.X.Y = '1.5'", "no Brownian motions have these correlations");
}

}  // namespace
}  // namespace pathfold::test
