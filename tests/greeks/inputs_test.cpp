// Greeks by every input of a market: against formulas, against a changed job, and method against method.
#include <fmt/core.h>

#include "core/files.hpp"
#include "jobs.hpp"

namespace pathfold::test {
namespace {

using InputGreeks = GreeksOnEachBackend;
PATHFOLD_ON_EACH_BACKEND(InputGreeks);

const std::string kSecondAsset = "[asset.B]\nmodel = 'black_scholes'\nspot = 100\nvol = 0.3\n";
const std::string kExchange =
    "[[trade]]\nid = 'x'\ntype = 'basket'\nassets = ['A', 'B']\nweights = [1, -1]\noption = 'call'\nstrike = "
    "0\nmaturity = 1\n";

TEST_P(InputGreeks, PillarsShareTheGreekOfAFlatCurve) {
  const auto flat = [](const char* key, double value) {
    return fmt::format("{0}={{times = [0.5, 2, 3], values = [{1}, {1}, {1}]}}", key, value);
  };
  const TradeResult call = result(call_job(kCall), {"simulation.greeks=first_order", flat("market.rate", 0.05),
                                                    flat("asset.A.vol", 0.2), flat("asset.A.dividend_yield", 0)});
  // The integral to 1 is two thirds of that to 0.5, and one third of that to 2.
  for (const std::string name : {"rho", "vega:A", "dividend_rho:A"}) {
    const double whole = greek_named(call.greeks, name).value.mean;
    for (const auto& [pillar, share] : {std::pair{":0.5", 1.0 / 3}, {":2", 2.0 / 3}, {":3", 0.0}}) {
      EXPECT_NEAR(greek_named(call.greeks, name + pillar).value.mean, share * whole, 1e-5 * std::abs(whole))
          << name << pillar;
    }
  }
}

TEST_P(InputGreeks, AnExchangeOptionHasMargrabesGreeks) {
  for (const double correlation : {0.0, 0.6, 1.0}) {
    const double vol = std::sqrt(0.13 - 0.12 * correlation);
    const double density = std::exp(-vol * vol / 8) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    const TradeResult option = result(market_of() + kSecondAsset + kExchange,
                                      {"simulation.greeks=all", fmt::format("market.correlation={}", correlation)});
    const auto expect = [&](const char* name, double expected) {
      EXPECT_TRUE(agrees(greek_named(option.greeks, name).value, expected, 0.01 * std::abs(expected)))
          << name << correlation;
    };
    expect("correlation:A:B", -100 * density * 0.06 / vol);
    expect("cross_gamma:A:B", -density / (100 * vol));
    expect("gamma:B", density / (100 * vol));
    expect("theta", -50 * density * vol);
  }
}

TEST_P(InputGreeks, AVanillaOnANodeOfASurfaceHasItsVegaThere) {
  const std::string surface =
      "model = 'local_vol'\nsurface = {times = [0.5, 1, 2], strikes = [70, 85, 100, 115, 130], vols = [\n"
      "[0.27, 0.235, 0.21, 0.195, 0.19], [0.25, 0.222, 0.2, 0.187, 0.18], [0.24, 0.22, 0.205, 0.195, 0.19]]}\n";
  const TradeResult call =
      result(call_job(kCall, surface), {"simulation.greeks=['pillars']", "simulation.steps_per_year=32",
                                        "simulation.paths=65536", "simulation.greek_method=adjoint"});
  const double vega = (call_value({.vol = 0.20001}) - call_value({})) / 1e-5;
  ASSERT_EQ(call.greeks.size(), 15);
  for (const GreekResult& node : call.greeks) {
    const bool is_own = node.label().time == 1 && node.label().strike == 100;
    EXPECT_TRUE(agrees(node.value, is_own ? vega : 0, 0.03 * vega)) << node.name();
    EXPECT_LT(node.value.std_error, 0.05 * vega);
  }
}

// The oracle prices two jobs that differ in one key, on the same seed.
TEST_P(InputGreeks, ParametersAgreeWithAChangedJob) {
  const std::string heston = "model = 'heston'\nv0 = 0.04\ntheta = 0.05\nkappa = 1.5\nxi = 0.7\nrho = -0.7\n";
  const std::string job = call_job(kCall, heston + "dividends = {times = [0.5], amounts = [3]}\n");
  const Settings plain{"simulation.steps_per_year=16", "simulation.paths=65536"};
  const TradeResult call = result(job, {plain[0], plain[1], "simulation.greeks=first_order"});
  const auto expect = [&](const std::string& name, const char* format, double value) {
    const auto at = [&](double share) {
      return result(job, {plain[0], plain[1], "simulation.greeks=[]", fmt::format(fmt::runtime(format), share * value)})
          .price.mean;
    };
    const double expected = (at(1.02) - at(0.98)) / (0.04 * value);
    EXPECT_TRUE(agrees(greek_named(call.greeks, name).value, expected, 0.02 * std::abs(expected))) << name;
  };
  expect("parameter:A:v0", "asset.A.v0={}", 0.04);
  expect("parameter:A:theta", "asset.A.theta={}", 0.05);
  expect("parameter:A:kappa", "asset.A.kappa={}", 1.5);
  expect("parameter:A:xi", "asset.A.xi={}", 0.7);
  expect("parameter:A:rho", "asset.A.rho={}", -0.7);
  expect("dividend:A:0.5", "asset.A.dividends.amounts=[{}]", 3);
}

TEST_P(InputGreeks, ThePortfoliosErrorKnowsThatTradesOffset) {
  const std::string put =
      "[[trade]]\nid = 'p'\noption = 'put'\nstrike = 100\nmaturity = 1\nquantity = -1\ntype = 'vanilla'\n";
  for (const std::string method : {"tangent", "adjoint", "bump"}) {
    const Results results =
        price(call_job(kCall) + put, {"simulation.paths=4194304", "simulation.greek_method=" + method}, this_backend());
    ASSERT_EQ(results.portfolio_greeks.size(), 5);
    for (std::size_t i = 0; i < 5; ++i) {
      const double net = results.trades[0].greeks[i].value.mean - results.trades[1].greeks[i].value.mean;
      EXPECT_NEAR(results.portfolio_greeks[i].value.mean, net, 1e-6 * (1 + std::abs(net))) << method;
    }
    // A forward's delta on a path is its discounted growth.
    const double error = std::sqrt(std::expm1(0.04) / 4194304);
    EXPECT_NEAR(results.portfolio_greeks[0].value.std_error, error, 0.15 * error) << method;
  }
}

class ExampleGreeks : public testing::TestWithParam<std::tuple<std::string, std::string>> {};

TEST_P(ExampleGreeks, AdjointEqualsTangentAndAgreesWithBumps) {
  const auto& [name, backend_name] = GetParam();
  if (const std::string reason = reason_to_skip(backend_name); !reason.empty()) GTEST_SKIP() << reason;
  const auto by = [&, job = read_file("configs/" + name + ".toml")](const std::string& method) {
    return price(job,
                 {"simulation.greeks=first_order", "simulation.paths=16384", "simulation.steps_per_year=12",
                  "simulation.greek_method=" + method},
                 backend(std::get<1>(GetParam())));
  };
  const std::array results{by("adjoint"), by("tangent"), by("bump")};
  for (std::size_t trade = 0; trade < results[0].trades.size(); ++trade) {
    for (std::size_t i = 0; i < results[0].trades[trade].greeks.size(); ++i) {
      const GreekResult& adjoint = results[0].trades[trade].greeks[i];
      const Estimate tangent = results[1].trades[trade].greeks.at(i).value;
      const Estimate bump = results[2].trades[trade].greeks.at(i).value;
      EXPECT_TRUE(adjoint.method().starts_with("adjoint")) << adjoint.name();
      EXPECT_NEAR(adjoint.value.mean, tangent.mean, 1e-5 * std::abs(tangent.mean) + 1e-3 * tangent.std_error + 1e-9)
          << adjoint.name();
      EXPECT_NEAR(tangent.mean, bump.mean,
                  4 * std::hypot(tangent.std_error, bump.std_error) + 0.003 * std::abs(bump.mean) + 1e-9)
          << adjoint.name();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, ExampleGreeks,
                         testing::Combine(testing::Values("asian", "autocall", "barrier", "bates", "bermudan_best_of",
                                                          "cliquet", "custom_cev", "custom_heston", "double_barrier",
                                                          "heston", "lookback", "merton", "sabr", "script_barrier",
                                                          "seasoned", "variance_swap", "worst_of"),
                                          testing::Values("cpu", "cuda")),
                         [](const auto& one) { return std::get<0>(one.param) + "_" + std::get<1>(one.param); });

}  // namespace
}  // namespace pathfold::test
