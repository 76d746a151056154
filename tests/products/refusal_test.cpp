// Each bad trade is one problem, which names its key and its cause.
#include <gmock/gmock.h>

#include <algorithm>

#include "harness.hpp"
#include "products/registry.hpp"

namespace pathfold::test {
namespace {

using testing::HasSubstr;

struct Refusal {
  std::string trade;
  std::string message;
};

std::vector<Refusal> refusals() {
  const std::string call = "option = 'call'; strike = 100; maturity = 1;";
  const std::string vanilla = call + "type = 'vanilla'; asset = 'A';";
  const std::string asian = call + "type = 'asian'; asset = 'A';";
  const std::string barrier = call + "type = 'barrier'; asset = 'A'; knock = 'up_out'; barrier = 120;";
  const std::string basket = call + "type = 'basket';";
  const std::string lookback = call + "type = 'lookback'; asset = 'A';";
  const std::string cliquet = "type = 'cliquet'; asset = 'A'; maturity = 1;";
  const std::string swap = "type = 'variance_swap'; asset = 'A'; maturity = 1; fixings = 4; vega_notional = 1;";
  const std::string note =
      "type = 'autocall'; assets = ['A', 'B']; maturity = 1; observations = 4; call_level = 1; knock_in = 0.6;";
  return {
      {call + "type = 'vanilla'", "asset: missing"},
      {call + "type = 'vanilla'; asset = 'Z'", "asset: unknown asset \"Z\""},
      {vanilla + "exercise = 'american'; exercise_from = 1.5", "is after maturity"},
      {vanilla + "exercise = 'amercan'", "expected \"european\", \"american\" or a schedule"},
      {vanilla + "exercise = []", "exercise: is empty"},
      {vanilla + "exercise = 4; training_paths = 10", "training_paths: expected"},
      {vanilla + "dual_bound = true", "dual_bound: unknown key"},
      {asian + "fixings = 4; exercise = 'american'", "is for vanilla, basket, best_of and worst_of"},
      {vanilla + "exercise_from = 0.5", "exercise_from: applies to early exercise"},
      {vanilla + "method = 'trinomial'; steps = 100", "method: "},
      {vanilla + "steps = 100", "steps: applies to the binomial method"},
      {vanilla + "payment = 0.5", "is before maturity"},
      {vanilla + "payment = 2; payment_lag = 2", "payment_lag: cannot be given with `payment`"},
      {vanilla + "barrier = 90", "barrier: unknown key"},
      {"type = 'forward_start'; asset = 'A'; option = 'put'; maturity = 1", "start: missing"},
      {"type = 'forward_start'; asset = 'A'; option = 'put'; maturity = 1; start = 2", "is after maturity"},
      {asian + "fixings = []", "fixings: is empty"},
      {asian + "fixings = [0.5, 1.5]", "is after the maturity"},
      {asian + "fixings = [0.25, 1]; start = 0.5", "is before the start"},
      {asian + "fixings = [2026-12-01, 2027-06-01]", "2026-12-01"},
      {asian + "fixings = 4; average = 'geometric'; past_fixings = [0]", "past_fixings"},
      {"type = 'asian'; asset = 'A'; option = 'put'; fixings = [2, 3]; payment = 3; start = 1.5", "maturity: missing"},
      {"type = 'asian'; asset = 'A'; option = 'put'; fixings = 4; maturity = -1", "a count runs from today"},
      {barrier, "monitoring: missing"},
      {barrier + "monitoring = 'continous'", "expected \"continuous\" or a schedule"},
      {barrier + "monitoring = []", "monitoring: is empty"},
      {barrier + "monitoring = 'continuous'; start = 2026-12-01", "2026-12-01"},
      {call + "type = 'double_barrier'; asset = 'A'; knock = 'in'; monitoring = 4; lower = 90; upper = 90",
       "upper: found 90"},
      {lookback + "monitoring = [-0.5, 1]", "start: missing"},
      {lookback + "monitoring = 4; start = 0.5; running_extreme = 100", "starts after today"},
      {basket + "weights = [1, 1]", "assets: missing"},
      {basket + "assets = []; weights = [1, 1]", "assets: is empty"},
      {basket + "assets = ['A', 'A']; weights = [1, 1]", "\"A\" is listed twice"},
      {basket + "assets = ['A', 'B']; weights = [1]", "expected 2, one for each asset"},
      {basket + "assets = ['A']; asset = 'B'; weights = [1]", "asset: cannot be given with `assets`"},
      {cliquet + "resets = 4; local_floor = 0.1; local_cap = 0", "local_cap: found 0"},
      {cliquet + "resets = []", "resets: is empty"},
      {swap + "strike = 0.2; notional = 1", "vega_notional: cannot be given with `notional`"},
      {swap + "strike = 0", "has no meaning at a strike of 0"},
      {note + "coupon = [0.1, 0.1]", "a list of 4"},
      {note + "coupon = 0.1; monitoring = [-0.5, 1]", "start: missing"},
      {note + "coupon = 0.1; already_hit = true; missed_coupons = 0.1", "start: missing"},
      {barrier + "monitoring = 4; start = 0.5; already_hit = true", "already_hit: monitoring starts after today"},
      {"type = 'lookback'; asset = 'A'; option = 'put'; maturity = -0.1; payment = 1; monitoring = 'continuous'",
       "start: missing"},
      {note + "coupon = 0.1; initial = [100]", "expected 2, one for each asset"},
      {note + "coupon = 0.1; monitoring = 'continuous'", "needs a single asset"},
      {note + "coupon = 0.1; memory = false; missed_coupons = 0.1", "without memory"},
  };
}

const Market kDatedPair{.second_asset = "spot = 50; vol = 0.3",
                        .market_keys = "valuation_date = 2027-01-04; correlation = 0.3",
                        .paths = 64};

TEST(Refusal, EachFaultIsOneProblem) {
  for (const auto& [trade, message] : refusals()) {
    const std::string problems = problems_of(kDatedPair, trade);
    EXPECT_THAT(problems, HasSubstr(message)) << trade;
    EXPECT_EQ(std::ranges::count(problems, '\n'), 0) << problems;
  }
}

TEST(Refusal, EveryProductListsItsMissingKeysTogether) {
  for (const ProductKind& kind : built_in_products()) {
    const std::string problems = problems_of(kDatedPair, fmt::format("type = '{}'", kind.name));
    EXPECT_THAT(problems, HasSubstr("maturity: missing"));
    EXPECT_THAT(problems, testing::ContainsRegex("assets?: missing"));
  }
}

TEST(Refusal, TheDefaultExerciseAndMethodAndCalendarWordsAreAccepted) {
  const std::string call = "asset = 'A'; option = 'call'; strike = 100; maturity = 2027-02-01;";
  EXPECT_EQ(problems_of(kDatedPair, call + "type = 'vanilla'; exercise = 'european'; method = 'monte_carlo'"), "");
  EXPECT_EQ(problems_of(kDatedPair, call + "type = 'barrier'; knock = 'up_in'; barrier = 110; monitoring = 'daily'"),
            "");
}

}  // namespace
}  // namespace pathfold::test
