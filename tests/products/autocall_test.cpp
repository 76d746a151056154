#include <algorithm>
#include <random>
#include <utility>

#include "closed_forms.hpp"

namespace pathfold::test {
namespace {

Estimate output_named(const TradeResult& trade, const std::string& name) {
  return trade.outputs.at(std::ranges::find(trade.outputs, name, &NamedEstimate::name) - trade.outputs.begin()).value;
}

TEST(Autocall, WithOneObservationItIsDigitalsLessAPut) {
  const Market m{.vol = 0.3};
  const TradeResult found = price_all(m, {"type = 'autocall'; notional = 100; maturity = 1; observations = [0.5];"
                                          "coupon = 0.06; coupon_level = 0.8; call_level = 1.05; knock_in = 0"})[0];
  const double calls = digital(m, 1, 105, 0.5) * std::exp(0.025);
  EXPECT_TRUE(matches(found.price,
                      6 * digital(m, 1, 80, 0.5) + 100 * (calls * std::exp(-0.025) + (1 - calls) * std::exp(-0.05))));
  EXPECT_TRUE(matches(output_named(found, "call_probability"), calls));
  EXPECT_TRUE(matches(output_named(found, "expected_life"), 1 - calls / 2));

  const TradeResult at_risk = price_all(m, {"type = 'autocall'; notional = 90; maturity = 1; observations = 1;"
                                            "coupon = 0; call_level = 1; knock_in = 0.7; strike = 0.9"})[0];
  EXPECT_TRUE(matches(at_risk.price, 90 * std::exp(-0.05) - vanilla(m, -1, 70, 1) - 20 * digital(m, -1, 70, 1)));
  EXPECT_TRUE(matches(output_named(at_risk, "knock_in_probability"), digital(m, -1, 70, 1) * std::exp(0.05)));
}

TEST(Autocall, OneThatCannotCallIsABondLessAKnockInPut) {
  for (const std::string monitoring : {"monitoring = 'continuous';", "monitoring = 12;"}) {
    const auto found = price_all(
        {},
        {monitoring + "type = 'autocall'; notional = 100; maturity = 1; observations = 1; coupon = 0.08;"
                      "coupon_level = 0; call_level = 1000; knock_in = 0.8",
         monitoring + "type = 'barrier'; knock = 'down_in'; barrier = 80; option = 'put'; strike = 100; maturity = 1"});
    EXPECT_NEAR(found[0].price.mean, 108 * std::exp(-0.05) - found[1].price.mean, 1e-9) << monitoring;
  }
}

// One path of the note in the next test, straight from its term sheet.
double phoenix_on_one_path(std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  const auto grow = [](double vol, double z) { return std::exp((0.05 - vol * vol / 2) / 4 + vol / 2 * z); };
  double a = 1, b = 1, owed = 0, value = 0;
  bool is_knocked_in = false;
  for (int quarter = 1; quarter <= 8; ++quarter) {
    const double z = normal(random);
    a *= grow(0.2, z);
    b *= grow(0.35, 0.6 * z + 0.8 * normal(random));
    const double worst = std::min(a, b);
    is_knocked_in = is_knocked_in || worst < 0.7;
    if (quarter % 2 != 0) continue;
    const double discount = std::exp(-0.05 * quarter / 4);
    owed += 5;
    if (worst >= 0.85) value += discount * std::exchange(owed, 0);
    if (quarter >= 4 && worst >= 1.1 - 0.025 * quarter) return value + discount * 100;
  }
  return value + std::exp(-0.1) * 100 * (is_knocked_in ? std::min({a, b, 1.0}) : 1);
}

TEST(Autocall, AWorstOfPhoenixMatchesAPlainSimulation) {
  constexpr int kPaths = 200'000;
  std::mt19937_64 random(4);
  double expected = 0;
  for (int i = 0; i < kPaths; ++i) expected += phoenix_on_one_path(random) / kPaths;
  for (const std::string precision : {"precision = 'double'", "precision = 'single'"}) {
    Estimate found = price_one(
        {.second_asset = "spot = 40; vol = 0.35",
         .market_keys = "correlation = 0.6",
         .simulation_keys = precision,
         .paths = kPaths},
        "type = 'autocall'; assets = ['A', 'B']; notional = 100; maturity = 2; observations = 4; coupon = 0.05;"
        "coupon_level = 0.85; call_level = [1.05, 1, 0.95, 0.9]; call_from = 1; knock_in = 0.7; monitoring = 8");
    found.std_error *= std::numbers::sqrt2;
    EXPECT_TRUE(matches(found, expected)) << precision;
  }
}

TEST(Autocall, ASeasonedNoteRemembersItsCouponsAndItsKnockIn) {
  // One coupon was paid and two were missed, the second on the day of a knock-in. The spot is back at 90%.
  const Market m = still_market(180, history("-2, -1.5, -1, -0.5", "200, 170, 150, 110"));
  const std::string terms =
      "type = 'autocall'; notional = 100; maturity = 1; coupon = 0.03; coupon_level = 0.8; call_level = 1; knock_in = "
      "0.6;";
  const std::string whole = terms + "start = -2; observations = [-1.5, -1, -0.5, 0.5, 1];";
  EXPECT_TRUE(matches(price_one(m, whole), 100 + 12));
  EXPECT_TRUE(matches(price_one(m, whole + "memory = false"), 100 + 6));
  EXPECT_TRUE(matches(price_one(m, whole + "monitoring = [-0.5, 1]"), 90 + 12));
  EXPECT_TRUE(matches(price_one(m, whole + "monitoring = 'continuous'"), 90 + 12));

  const std::string rest = terms + "initial = [200]; observations = [0.5, 1]; missed_coupons = 0.06;";
  EXPECT_TRUE(matches(price_one(still_market(180), rest + "already_hit = true"), 90 + 12));
  EXPECT_TRUE(matches(price_one(still_market(180), rest + "start = -2"), 100 + 12));
}

TEST(Autocall, ACalledNoteIsWorthOnlyItsUnpaidFlows) {
  Market m = still_market(50, history("2026-07-01, 2026-12-31", "100, 104"));
  const std::string note =
      "type = 'autocall'; notional = 100; start = 2026-07-01; maturity = 2027-07-01;"
      "observations = [2026-12-31, 2027-07-01]; coupon = 0.04; call_level = 1; knock_in = 0.6;";
  m.market_keys = "valuation_date = 2027-01-04";
  EXPECT_TRUE(matches(price_one(m, note + "payment_lag = 5"), 104));
  EXPECT_EQ(price_one(m, note).mean, 0);
  EXPECT_EQ(price_one({},
                      "type = 'autocall'; start = -2; maturity = -1; observations = 4; coupon = 0.1; call_level = 1; "
                      "knock_in = 0.6")
                .mean,
            0)
      << "a settled note needs no history";
}

TEST(Autocall, AFixingExactlyAtALevelIsOnTheHoldersSide) {
  for (int percent = 50; percent < 100; ++percent) {
    const std::string level = fmt::format("0.{}", percent);
    const Market m = still_market(1, history("-1, -0.1", fmt::format("83, {:.2f}", 0.83 * percent)));
    const std::string note = fmt::format(
        "type = 'autocall'; start = -1; maturity = -0.1; payment = 1; observations = 1;"
        "coupon = 0.5; call_level = 2; coupon_level = {0}; knock_in = {0}",
        level);
    EXPECT_TRUE(matches(price_one(m, note), 1.5)) << level;
  }
}

}  // namespace
}  // namespace pathfold::test
