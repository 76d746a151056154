// Products on a series of returns: the cliquet and the variance swap.
#include "closed_forms.hpp"

namespace pathfold::test {
namespace {

TEST(Cliquet, WithLocalBoundsItIsAStripOfCallSpreads) {
  const Market m{.yield = 0.01};
  const double growth = std::exp(0.04 / 4);
  const double per_period = -0.03 + black(1, growth, 0.97, 0.01) - black(1, growth, 1.05, 0.01);
  const std::string terms = "type = 'cliquet'; notional = 100; maturity = 2;";
  const std::string bounds = "local_floor = -0.03; local_cap = 0.05;";
  const auto found =
      price_all(m, {terms + bounds + "resets = 8", terms + bounds + "resets = 4; start = 1", terms + "resets = 8"});
  EXPECT_TRUE(matches(found[0].price, 800 * per_period * std::exp(-0.1)));
  EXPECT_TRUE(matches(found[1].price, 400 * per_period * std::exp(-0.1)));
  EXPECT_TRUE(matches(found[2].price, 800 * (growth - 1) * std::exp(-0.1)));
}

TEST(Cliquet, PastReturnsAreBoundedOneByOneAndThenTogether) {
  // The returns are 20%, -25% and 10%.
  const Market m = still_market(99, history("-1, -0.5, -0.25", "100, 120, 90"));
  const std::string terms = "type = 'cliquet'; start = -1; maturity = 1; resets = [-0.5, -0.25, 1];";
  EXPECT_TRUE(matches(price_one(m, terms), 0.05));
  EXPECT_TRUE(matches(price_one(m, terms + "local_floor = -0.05; local_cap = 0.15"), 0.2));
  EXPECT_TRUE(matches(price_one(m, terms + "local_floor = 0; global_cap = 0.25"), 0.25));
  EXPECT_TRUE(matches(price_one(m, terms + "local_cap = 0.05; global_floor = -0.1"), -0.1));
}

TEST(VarianceSwap, RealisesTheVarianceAndTheSquaredDrift) {
  for (const std::string precision : {"precision = 'double'", "precision = 'single'"}) {
    const Market m{.vol = 0.3, .rate = 0.2, .simulation_keys = precision};
    const std::string terms = "type = 'variance_swap'; maturity = 2; fixings = 8; strike = 0.25;";
    const auto found = price_all(m, {terms, terms + "vega_notional = 1000; annualization = 2"});
    const double realised = 0.09 + log_drift(m) * log_drift(m) / 4;
    EXPECT_TRUE(matches(found[0].price, std::exp(-0.4) * (realised - 0.0625)));
    EXPECT_TRUE(matches(found[1].price, std::exp(-0.4) * 1000 / (2 * 25) * (1e4 * realised / 2 - 25 * 25)));
  }
}

TEST(VarianceSwap, PastReturnsCountUpToTheCap) {
  const Market m = still_market(99, history("-1, -0.5, -0.25", "100, 120, 90"));
  const std::string terms =
      "type = 'variance_swap'; start = -1; maturity = 1; strike = 0.1; fixings = [-1, -0.5, -0.25, 1];";
  const double squares = std::pow(std::log(1.2), 2) + std::pow(std::log(0.75), 2) + std::pow(std::log(1.1), 2);
  EXPECT_TRUE(matches(price_one(m, terms), squares / 2 - 0.01));
  EXPECT_TRUE(matches(price_one(m, terms + "annualization = 252; notional = 10"), 10 * (252 * squares / 3 - 0.01)));
  EXPECT_TRUE(matches(price_one(m, terms + "cap = 0.2"), 0.03));
}

TEST(Returns, AnAssetAtZeroAndAZeroMaturityHavePrices) {
  const Market m = still_market(100, "dividends = { times = [0.4], amounts = [1000] }");
  EXPECT_TRUE(matches(price_one(m, "type = 'cliquet'; maturity = 1; resets = 4"), -1));
  EXPECT_TRUE(
      matches(price_one(m, "type = 'variance_swap'; maturity = 1; fixings = 4; strike = 0.2; cap = 0.5"), 0.21));
  EXPECT_TRUE(matches(price_one(m, "type = 'cliquet'; maturity = 0; resets = 4; global_floor = 0.02"), 0.02));
  EXPECT_TRUE(matches(price_one(m, "type = 'variance_swap'; maturity = 0; fixings = 4; strike = 0.2"), -0.04));
}

}  // namespace
}  // namespace pathfold::test
