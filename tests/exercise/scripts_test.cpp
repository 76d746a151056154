// The `exercise` statement, for holder and issuer.
#include <gmock/gmock.h>

#include "tests/exercise/options.hpp"

namespace pathfold::test {
namespace {

class ScriptedExercise : public Exercise {};

const std::string kQuarters = "schedules = {quarters = 4}";

TEST_P(ScriptedExercise, APutIsTheTwinOfTheBuiltInOne) {
  const Option option;
  const double built_in = priced(option.job("exercise = 4")).price.mean;
  for (const std::string text : {"on early { exercise 40 - spot } on maturity { pay max(40 - spot, 0) }",
                                 "on early { if spot < 40 { exercise 40 - spot by holder } by = 40 }"
                                 "on maturity { pay max(by - spot, 0) }"}) {
    EXPECT_NEAR(priced(option.script("schedules = {early = [0.25, 0.5, 0.75]}", text)).price.mean, built_in, 2e-3);
  }
}

TEST_P(ScriptedExercise, AnIssuersRightMirrorsAHolders) {
  const Option option;
  const std::string keys = kQuarters + "\ndual_bound = {paths = 200}";
  const TradeResult result =
      priced(option.script(keys, "on quarters { if spot < 40 { exercise spot - 40 by issuer } }"));
  EXPECT_TRUE(agrees(result.price, -tree_price(option, 4), 2e-3));
  EXPECT_LT(output_named(result, "lower_bound").mean, result.price.mean);
  EXPECT_LT(output_named(result, "duality_gap").mean, 0.02);
}

// Exercise for nothing is right here, since carrying on may cost.
TEST_P(ScriptedExercise, OnlyFlowsAfterTheStatementAreGivenUp) {
  const Option option{.spot = 40};
  const auto expected = [&](bool keeps_flow) {
    return tree_value(option, [&](int step, double spot, double held) {
      if (step == 0 || step % 300 != 0) return held;
      return keeps_flow ? spot - 41 + std::max(held, 0.0) : std::max(spot - 41 + held, 0.0);
    });
  };
  EXPECT_TRUE(
      agrees(priced(option.script(kQuarters, "on quarters { pay spot - 41; exercise 0 }")).price, expected(true)));
  EXPECT_TRUE(
      agrees(priced(option.script(kQuarters, "on quarters { exercise 0; pay spot - 41 }")).price, expected(false)));
}

TEST_P(ScriptedExercise, BothPartiesPlayAGame) {
  const Option option{.spot = 40};
  const double expected = tree_value(option, [&](int step, double spot, double held) {
    if (step == 0 || step % 300 != 0) return held;
    return std::max(option.payoff(spot), std::min(option.payoff(spot) + 0.5, held));
  });
  const std::string text =
      "on quarters { if spot < 40 { exercise 40 - spot } exercise max(40 - spot, 0) + 0.5 by issuer }";
  EXPECT_TRUE(agrees(priced(option.script(kQuarters, text)).price, expected, 5e-3));
  EXPECT_THAT([&] { priced(option.script(kQuarters + "\ndual_bound = true", text)); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("needs one party")));
}

// A rule that could not see `total` would leave a wide gap.
TEST_P(ScriptedExercise, TheRuleSeesTheScriptsVariables) {
  const std::string text = "total = 0\non dates { total += spot; exercise 40 - total / date_number }";
  const TradeResult result =
      priced(Option{.spot = 40}.script("schedules = {dates = 8}\ndual_bound = {paths = 300}", text));
  EXPECT_LT(output_named(result, "duality_gap").mean, 0.005 * result.price.mean);
}

TEST_P(ScriptedExercise, PastDatesWereNotExercisedAndReportsStopWithTheTrade) {
  const std::string job = Option{.vol = 0}.script(
      "schedules = {dates = [-0.5, 0.25, 0.5, 1]}\nparameters = {offer = {on = 'dates', values = [9, 1, 3, 2]}}",
      "life = 0\non dates { life = time; exercise offer after 0.5 }\nreport life");
  const TradeResult result = priced(job, {"asset.A.history={times = [-0.5], values = [30]}", "simulation.paths=8"});
  EXPECT_NEAR(result.price.mean, 3 * std::exp(-0.06), 1e-12);
  EXPECT_EQ(output_named(result, "life").mean, 0.5);
}

TEST_P(ScriptedExercise, AnAmountThatIsNotANumberIsAnError) {
  EXPECT_THAT([] { priced(Option().script(kQuarters, "on quarters { exercise sqrt(40 - spot) }")); },
              testing::ThrowsMessage<RunError>(testing::HasSubstr("trade 't' is not a number")));
}

PATHFOLD_ON_EACH_BACKEND(ScriptedExercise);

}  // namespace
}  // namespace pathfold::test
