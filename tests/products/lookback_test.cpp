#include "closed_forms.hpp"

namespace pathfold::test {
namespace {

// The value of (highest - level)+ or (level - lowest)+ over a year: the sum of the one-touches beyond the level.
double touches_between(const Market& m, double from, double to) {
  return integral(from, to, [&](double level) { return std::exp(-m.rate) - no_touch(m, level, 1); });
}

TEST(Lookback, ContinuousMatchesTheLawOfTheExtremes) {
  for (const std::string keys : {"", "steps_per_year = 7", "precision = 'single'"}) {
    const Market m{.yield = 0.02, .simulation_keys = keys};
    const std::string terms = "type = 'lookback'; maturity = 1; monitoring = 'continuous';";
    const auto found = price_all(
        m, {terms + "option = 'call'; strike = 110", terms + "option = 'put'; strike = 95", terms + "option = 'call'",
            terms + "option = 'put'", terms + "option = 'call'; running_extreme = 90",
            terms + "option = 'call'; strike = 110; running_extreme = 120"});
    const double share = 100 * std::exp(-0.02);
    const double discount = std::exp(-0.05);
    SCOPED_TRACE(keys);
    EXPECT_TRUE(matches(found[0].price, touches_between(m, 110, 600)));
    EXPECT_TRUE(matches(found[1].price, touches_between(m, 10, 95)));
    EXPECT_TRUE(matches(found[2].price, share - 100 * discount + touches_between(m, 10, 100)));
    EXPECT_TRUE(matches(found[3].price, 100 * discount + touches_between(m, 100, 600) - share));
    EXPECT_TRUE(matches(found[4].price, share - 90 * discount + touches_between(m, 10, 90)));
    EXPECT_TRUE(matches(found[5].price, 10 * discount + touches_between(m, 120, 600)));
  }
}

TEST(Lookback, NothingIsWatchedBeforeTheStart) {
  const Market m;
  const double one_year = 100 - 100 * std::exp(-0.05) + touches_between(m, 10, 100);
  EXPECT_TRUE(
      matches(price_one(m, "type = 'lookback'; option = 'call'; start = 1; maturity = 2; monitoring = 'continuous'"),
              one_year));
}

TEST(Lookback, WithOneDateItIsAVanillaStruckAtTodaysSpot) {
  const std::string once = "type = 'lookback'; maturity = 1; monitoring = 1;";
  const auto found = price_all({}, {"type = 'vanilla'; option = 'call'; strike = 100; maturity = 1",
                                    once + "option = 'call'", once + "option = 'call'; strike = 90"});
  EXPECT_NEAR(found[1].price.mean, found[0].price.mean, 1e-10);
  EXPECT_NEAR(found[2].price.mean, found[0].price.mean + 10 * std::exp(-0.05), 1e-10);
}

TEST(Lookback, ASeasonedOneCountsOnlyItsOwnDates) {
  // Today's spot is the highest value of all, and it falls to 80 before maturity.
  const Market m = still_market(
      130, history("-1, -0.75, -0.5", "105, 120, 110") + "; dividends = { times = [0.5], amounts = [50] }");
  const std::string highest = "type = 'lookback'; option = 'call'; strike = 0; maturity = 1;";
  EXPECT_TRUE(matches(price_one(m, highest + "start = -1; monitoring = [-0.5, 1]"), 110));
  EXPECT_TRUE(matches(price_one(m, highest + "start = -1; monitoring = [1]"), 105));
  EXPECT_TRUE(matches(price_one(m, highest + "running_extreme = 115; monitoring = [-0.9, 1]"), 115));
  EXPECT_TRUE(matches(price_one(m, highest + "running_extreme = 115; monitoring = [0, 1]"), 130));
  EXPECT_TRUE(matches(price_one(m, highest + "running_extreme = 115; monitoring = 'continuous'"), 130));
}

TEST(Lookback, AnExpiredOneIsCash) {
  const Market m = still_market(130, history("-1, -0.75, -0.5", "105, 120, 110"));
  const std::string put =
      "type = 'lookback'; option = 'put'; maturity = -0.5; payment = 0.1; monitoring = 'continuous';";
  EXPECT_TRUE(matches(price_one(m, put + "start = -1"), 10));
  EXPECT_TRUE(matches(price_one(m, put + "running_extreme = 125"), 15));
}

TEST(Lookback, WithoutVolatilityItSeesBothSidesOfADividend) {
  const Market m{.vol = 0, .asset_keys = "dividends = { times = [1], amounts = [20] }", .paths = 64};
  const std::string terms = "type = 'lookback'; maturity = 1; monitoring = 'continuous';";
  EXPECT_TRUE(matches(price_one(m, terms + "option = 'put'"), 20 * std::exp(-0.05)));
  EXPECT_TRUE(matches(price_one(m, terms + "option = 'put'; strike = 100"), 120 * std::exp(-0.05) - 100));
  EXPECT_TRUE(
      matches(price_one({}, "type = 'lookback'; maturity = 0; monitoring = 4; option = 'call'; strike = 90"), 10));
}

}  // namespace
}  // namespace pathfold::test
