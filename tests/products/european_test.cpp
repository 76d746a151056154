// Products that look at the spot once or twice: vanilla, digital, forward start, basket, best-of and worst-of.
#include <random>

#include "closed_forms.hpp"

namespace pathfold::test {
namespace {

TEST(European, RandomContractsMatchBlackScholes) {
  std::mt19937_64 random(2);
  const auto between = [&](double a, double b) { return std::uniform_real_distribution(a, b)(random); };
  for (int i = 0; i < 12; ++i) {
    const Market m{between(50, 150), between(0.1, 0.5), between(-0.02, 0.08), between(0, 0.04)};
    const double sign = i % 2 == 0 ? 1 : -1;
    const double t = between(0.5, 3);
    const double moneyness = between(0.9, 1.1);
    const double strike = moneyness * m.spot;
    const std::string terms = fmt::format("option = '{}'; maturity = {};", sign > 0 ? "call" : "put", t);
    SCOPED_TRACE(job_text(m, {terms}));
    const auto found =
        price_all(m, {terms + fmt::format("type = 'vanilla'; strike = {}", strike),
                      terms + fmt::format("type = 'digital'; strike = {}; cash = 3", strike),
                      terms + fmt::format("type = 'forward_start'; start = 0.25; moneyness = {}", moneyness)});
    EXPECT_TRUE(matches(found[0].price, vanilla(m, sign, strike, t)));
    EXPECT_TRUE(matches(found[1].price, 3 * digital(m, sign, strike, t)));
    EXPECT_TRUE(matches(found[2].price, std::exp(-m.yield * 0.25) * vanilla(m, sign, strike, t - 0.25)));
  }
}

TEST(European, CallsAndPutsAreAtParityOnEveryPath) {
  const std::string terms = "maturity = 2; strike = 90;";
  const auto found =
      price_all({}, {terms + "type = 'vanilla'; option = 'call'", terms + "type = 'vanilla'; option = 'put'",
                     terms + "type = 'digital'; option = 'call'", terms + "type = 'digital'; option = 'put'",
                     "type = 'vanilla'; option = 'call'; maturity = 2; strike = 0"});
  const double discount = std::exp(-0.1);
  EXPECT_NEAR(found[0].price.mean - found[1].price.mean, found[4].price.mean - 90 * discount, 1e-10);
  EXPECT_NEAR(found[2].price.mean + found[3].price.mean, discount, 1e-12);
}

TEST(European, ALaterPaymentIsDiscountedFurther) {
  const std::string call = "type = 'vanilla'; option = 'call'; strike = 100; maturity = 2027-07-02;";
  // Maturity is a Friday, so two business days are four days.
  const auto found = price_all({.market_keys = "valuation_date = 2027-01-04"},
                               {call, call + "payment = 2028-07-01", call + "payment_lag = 2"});
  EXPECT_NEAR(found[1].price.mean, found[0].price.mean * std::exp(-0.05), 1e-11);
  EXPECT_NEAR(found[2].price.mean, found[0].price.mean * std::exp(-0.05 * 4 / 365), 1e-11);
}

TEST(European, ZeroVolatilityAndZeroMaturityGiveTheIntrinsicValue) {
  const std::string call = "type = 'vanilla'; option = 'call'; strike = 90;";
  EXPECT_TRUE(matches(price_one({.vol = 0}, call + "maturity = 1"), 100 - 90 * std::exp(-0.05)));
  EXPECT_TRUE(matches(price_one({}, call + "maturity = 0"), 10));
  EXPECT_EQ(price_one({}, "type = 'digital'; option = 'call'; strike = 100; maturity = 0").mean, 0);
  EXPECT_EQ(price_one({}, "type = 'digital'; option = 'put'; strike = 100; maturity = 0").mean, 0);
}

TEST(European, ExpiredTradesUseTheirFixings) {
  const Market m{.asset_keys = history("-0.5, -0.1, 0", "80, 112, 107")};
  const std::string call = "type = 'vanilla'; option = 'call'; strike = 100;";
  EXPECT_TRUE(matches(price_one(m, call + "maturity = -0.1; payment = 0.2"), 12 * std::exp(-0.01)));
  EXPECT_TRUE(matches(price_one(m, call + "maturity = -0.1; payment = 0"), 12));
  EXPECT_TRUE(matches(price_one(m, call + "maturity = 0"), 7));
  EXPECT_EQ(price_one(m, call + "maturity = -0.1").mean, 0);
  EXPECT_EQ(price_one(m, call + "maturity = -0.3").mean, 0) << "a settled trade needs no fixing";
  EXPECT_TRUE(
      matches(price_one(m, "type = 'forward_start'; option = 'put'; start = -0.5; moneyness = 1.2; maturity = 1"),
              vanilla(m, -1, 96, 1)));
}

TEST(SeveralAssets, MatchMargrabeAndAddUp) {
  const Market m{.second_asset = "spot = 95; vol = 0.3", .market_keys = "correlation = 0.4"};
  const std::string both = "assets = ['A', 'B']; maturity = 2; option = 'call';";
  const std::string single = "type = 'vanilla'; maturity = 2; option = 'call'; strike = 100;";
  const auto found = price_all(
      m, {both + "type = 'basket'; weights = [1, -1]; strike = 0", both + "type = 'best_of'; strike = 0",
          both + "type = 'best_of'; strike = 100", both + "type = 'worst_of'; strike = 100", single + "asset = 'A'",
          single + "asset = 'B'",
          "type = 'basket'; assets = ['B', 'A']; weights = [-2, 0]; maturity = 2; option = 'put'; strike = -200"});
  const double exchange = black(1, 100, 95, 2 * (0.04 + 0.09 - 2 * 0.4 * 0.2 * 0.3));
  EXPECT_TRUE(matches(found[0].price, exchange));
  EXPECT_TRUE(matches(found[1].price, 95 + exchange));
  EXPECT_NEAR(found[2].price.mean + found[3].price.mean, found[4].price.mean + found[5].price.mean, 1e-10);
  EXPECT_NEAR(found[6].price.mean, 2 * found[5].price.mean, 1e-10);
}

}  // namespace
}  // namespace pathfold::test
