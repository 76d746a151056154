// Single and double barriers.
#include <random>

#include "closed_forms.hpp"

namespace pathfold::test {
namespace {

// A put struck at zero is worthless, so as a knock-in it pays just its rebate: 1 if nothing is touched.
const std::string kNoTouch = "option = 'put'; strike = 0; rebate = 1;";

std::string down_no_touch(double level, const std::string& keys) {
  return fmt::format("{} type = 'barrier'; knock = 'down_in'; barrier = {}; {}", kNoTouch, level, keys);
}
std::string up_no_touch(double level, const std::string& keys) {
  return fmt::format("{} type = 'barrier'; knock = 'up_in'; barrier = {}; {}", kNoTouch, level, keys);
}
std::string range_no_touch(double lower, double upper, const std::string& keys) {
  return fmt::format("{} type = 'double_barrier'; knock = 'in'; lower = {}; upper = {}; {}", kNoTouch, lower, upper,
                     keys);
}

const std::string kAllYear = "maturity = 1; monitoring = 'continuous';";

TEST(Barrier, RandomContinuousContractsMatchTheirClosedFormsOnAnyGrid) {
  std::mt19937_64 random(3);
  const auto between = [&](double a, double b) { return std::uniform_real_distribution(a, b)(random); };
  for (int i = 0; i < 12; ++i) {
    Market m{100, between(0.1, 0.25), between(-0.02, 0.08), between(0, 0.04)};
    m.simulation_keys =
        fmt::format("steps_per_year = {}; precision = '{}'", 1 + i % 3 * 4, i % 2 ? "single" : "double");
    const double lower = between(75, 95);
    const double upper = between(110, 135);
    SCOPED_TRACE(job_text(m, {range_no_touch(lower, upper, "")}));
    const std::string option = kAllYear + "type = 'barrier'; strike = 100;";
    const auto found = price_all(
        m, {option + fmt::format("option = 'call'; knock = 'down_out'; barrier = {}", lower),
            option + fmt::format("option = 'put'; knock = 'up_out'; barrier = {}", upper),
            down_no_touch(lower, kAllYear), up_no_touch(upper, kAllYear), range_no_touch(lower, upper, kAllYear)});
    EXPECT_TRUE(
        matches(found[0].price, knocked_out(m, lower, [](const Market& at) { return vanilla(at, 1, 100, 1); })));
    EXPECT_TRUE(
        matches(found[1].price, knocked_out(m, upper, [](const Market& at) { return vanilla(at, -1, 100, 1); })));
    EXPECT_TRUE(matches(found[2].price, no_touch(m, lower, 1)));
    EXPECT_TRUE(matches(found[3].price, no_touch(m, upper, 1)));
    EXPECT_TRUE(matches(found[4].price, double_no_touch(m, lower, upper, 1)));
  }
}

TEST(Barrier, ANarrowRangeKeepsItsRelativeAccuracyInOneStep) {
  for (const std::string precision : {"precision = 'double'", "precision = 'single'"}) {
    const Market m{.simulation_keys = precision};
    const Estimate found = price_one(m, range_no_touch(95, 105, kAllYear));
    const double expected = double_no_touch(m, 95, 105, 1);  // 3e-9
    EXPECT_TRUE(matches(found, expected, 0)) << precision;
    EXPECT_LT(found.std_error, 0.02 * expected) << precision;
  }
}

TEST(Barrier, InAndOutAddUpToTheVanillaAndTheRebate) {
  const std::string call = "option = 'call'; strike = 95; maturity = 1;";
  for (const std::string monitoring : {"monitoring = 'continuous';", "monitoring = 6;", "monitoring = [0, 0.4];"}) {
    for (const std::string kind :
         {"type = 'barrier'; barrier = 90; knock = 'down_", "type = 'barrier'; barrier = 120; knock = 'up_",
          "type = 'double_barrier'; lower = 80; upper = 125; knock = '"}) {
      const std::string terms = call + monitoring + "rebate = 2;" + kind;
      const auto found = price_all({.paths = 4096}, {terms + "in'", terms + "out'", call + "type = 'vanilla'"});
      EXPECT_NEAR(found[0].price.mean + found[1].price.mean, found[2].price.mean + 2 * std::exp(-0.05), 1e-10) << terms;
    }
  }
}

TEST(Barrier, AScheduleLooksOnlyAtItsDates) {
  const std::string once = "maturity = 1; monitoring = [0.5]";
  const Market m;
  const auto found = price_all(m, {down_no_touch(105, once), up_no_touch(95, once), range_no_touch(105, 120, once)});
  const double delay = std::exp(-0.025);
  EXPECT_TRUE(matches(found[0].price, delay * digital(m, 1, 105, 0.5)));
  EXPECT_TRUE(matches(found[1].price, delay * digital(m, -1, 95, 0.5)));
  EXPECT_TRUE(matches(found[2].price, delay * (digital(m, 1, 105, 0.5) - digital(m, 1, 120, 0.5))));
}

TEST(Barrier, NothingIsWatchedBeforeTheStart) {
  const Market m;
  const double deviation = m.vol * std::sqrt(0.5);
  const double lowest_draw = (std::log(1.02) - log_drift(m) * 0.5) / deviation;
  const double expected = integral(lowest_draw + 1e-9, 8, [&](double z) {
    const Market then{.spot = 100 * std::exp(log_drift(m) * 0.5 + deviation * z)};
    return std::exp(-0.025 - z * z / 2) / std::sqrt(2 * std::numbers::pi) * no_touch(then, 102, 0.5);
  });
  EXPECT_TRUE(matches(price_one(m, down_no_touch(102, kAllYear + "start = 0.5")), expected));
}

TEST(Barrier, ASpotAtOrBeyondAContinuousBarrierHasHitIt) {
  for (const std::string precision : {"precision = 'double'", "precision = 'single'"}) {
    for (const std::string& keys : {kAllYear, std::string("maturity = 0; monitoring = 'continuous'")}) {
      const Market m{.simulation_keys = precision, .paths = 4096};
      for (const TradeResult& trade :
           price_all(m, {down_no_touch(100, keys), down_no_touch(150, keys), up_no_touch(100, keys),
                         up_no_touch(1, keys), range_no_touch(100, 120, keys), range_no_touch(1, 1.01, keys)})) {
        EXPECT_EQ(trade.price.mean, 0) << trade.id << " " << keys << " " << precision;
      }
    }
  }
  EXPECT_EQ(price_one({.asset_keys = history("0", "110")}, down_no_touch(105, kAllYear)).mean, 0);
  EXPECT_EQ(price_one({.asset_keys = history("0", "90")}, down_no_touch(95, kAllYear)).mean, 0);
}

TEST(Barrier, WithoutVolatilityOnlyTheForwardCanHit) {
  for (const std::string precision : {"precision = 'double'", "precision = 'single'"}) {
    const auto found = price_all(
        {.vol = 0, .simulation_keys = precision, .paths = 64},
        {up_no_touch(106, kAllYear), range_no_touch(99.99, 106, kAllYear), up_no_touch(105, kAllYear),
         range_no_touch(99, 105, kAllYear), range_no_touch(99, 101, "maturity = 0; monitoring = 'continuous'")});
    EXPECT_NEAR(found[0].price.mean, std::exp(-0.05), 1e-6);
    EXPECT_NEAR(found[1].price.mean, std::exp(-0.05), 1e-6);
    EXPECT_EQ(found[2].price.mean, 0);
    EXPECT_EQ(found[3].price.mean, 0);
    EXPECT_EQ(found[4].price.mean, 1);
  }
}

TEST(Barrier, BothSidesOfADividendAreWatched) {
  // The spot rises to 105.13 and drops to 85.13 at maturity.
  const Market m{.vol = 0, .asset_keys = "dividends = { times = [1], amounts = [20] }", .paths = 64};
  const auto found =
      price_all(m, {down_no_touch(86, kAllYear), up_no_touch(105, kAllYear), range_no_touch(86, 110, kAllYear),
                    range_no_touch(85, 106, kAllYear), up_no_touch(105, "maturity = 1; monitoring = 1")});
  EXPECT_EQ(found[0].price.mean, 0);
  EXPECT_EQ(found[1].price.mean, 0);
  EXPECT_EQ(found[2].price.mean, 0);
  EXPECT_TRUE(matches(found[3].price, std::exp(-0.05)));
  EXPECT_TRUE(matches(found[4].price, std::exp(-0.05)));
}

TEST(Barrier, ASpotThatFallsToZeroStaysBelowAnUpperBarrier) {
  const Market m{.asset_keys = "dividends = { times = [0.5], amounts = [1000] }"};
  const auto found =
      price_all(m, {up_no_touch(120, kAllYear), down_no_touch(1, kAllYear), range_no_touch(1, 120, kAllYear)});
  EXPECT_TRUE(matches(found[0].price, std::exp(-0.025) * no_touch(m, 120, 0.5)));
  EXPECT_NEAR(found[1].price.mean, 0, 1e-50);
  EXPECT_EQ(found[2].price.mean, 0);
}

TEST(Barrier, TheHistoryCountsFromTheStart) {
  const Market m{.asset_keys = history("-1, -0.75, -0.5, -0.25", "100, 90, 100, 91")};
  const auto found =
      price_all(m, {down_no_touch(90, kAllYear + "start = -1"), down_no_touch(90, kAllYear + "start = -0.5"),
                    down_no_touch(90, "maturity = 1; monitoring = [-0.75, 1]"),
                    down_no_touch(90, "maturity = 1; monitoring = [-1, -0.25, 1]")});
  EXPECT_EQ(found[0].price.mean, 0);
  EXPECT_TRUE(matches(found[1].price, no_touch(m, 90, 1)));
  EXPECT_EQ(found[2].price.mean, 0);
  EXPECT_TRUE(matches(found[3].price, digital(m, 1, 90, 1)));
}

TEST(Barrier, OneAlreadyHitIsAVanillaOrItsRebateAndNeedsNoHistory) {
  const std::string call = "option = 'call'; strike = 100; maturity = 1;";
  const std::string hit =
      call + "type = 'barrier'; barrier = 80; rebate = 3; monitoring = [-0.5, 1]; already_hit = true;";
  const auto found = price_all({}, {hit + "knock = 'down_in'", hit + "knock = 'down_out'", call + "type = 'vanilla'"});
  EXPECT_NEAR(found[0].price.mean, found[2].price.mean, 1e-12);
  EXPECT_TRUE(matches(found[1].price, 3 * std::exp(-0.05)));
}

}  // namespace
}  // namespace pathfold::test
