// What each statement and expression means.
#include "script_jobs.hpp"

namespace pathfold::test {
namespace {

using testing::HasSubstr;

TradeResult run_still(const std::string& script, const std::string& keys = "") {
  return price(kStillMarket + script_trade(script, "assets = ['A', 'B']\n" + keys)).trades[0];
}

double paid(const std::string& script, const std::string& keys = "") { return run_still(script, keys).price.mean; }
double value_of(const std::string& expression) { return paid("on maturity { pay " + expression + " }"); }

TEST(Language, OperatorsBindAsInMathematics) {
  EXPECT_DOUBLE_EQ(value_of("2 + 3 * 4 - 6 / 3 / 2"), 13);
  EXPECT_DOUBLE_EQ(value_of("-2^2"), -4);
  EXPECT_DOUBLE_EQ(value_of("2^3^2"), 512);
  EXPECT_DOUBLE_EQ(value_of("2^-1"), 0.5);
  EXPECT_DOUBLE_EQ(value_of("1 or 0 and 0"), 1);
  EXPECT_DOUBLE_EQ(value_of("not 1 < 0"), 1);
  EXPECT_DOUBLE_EQ(value_of("if 0 then 1 else if 0 then 2 else 3 + 4"), 7);
  EXPECT_DOUBLE_EQ(value_of(".5 + 1. + 1e1 + 2.5E-1"), 11.75);
}

TEST(Language, ArraysReduceAndIndex) {
  EXPECT_NEAR(value_of("sum(spot) + mean(spot) + product(spot)"), 150 + 75 + 5000, 1e-9);
  EXPECT_NEAR(value_of("max(spot) - min(spot) + sum(max(spot, 60, 70))"), 50 + 170, 1e-9);
  EXPECT_NEAR(value_of("spot[B] + 2 * spot[1] + 3 * (spot + 1)[\"B\"]"), 50 + 200 + 153, 1e-9);
  EXPECT_EQ(value_of("any(spot > 70) + 2 * all(spot > 70) + 4 * all(spot - 70)"), 5);
  EXPECT_NEAR(value_of("log(spot[B]) - log(spot)[A]"), std::log(0.5), 1e-12);
  EXPECT_NEAR(paid("on maturity { pay sum(w * spot) }", "parameters = { w = [1, -3] }"), -50, 1e-9);
}

TEST(Language, AVariableIsAnArrayIfAnyAssignmentIs) {
  EXPECT_NEAR(paid("x = 1\n on obs { pay sum(x); x += spot }", "schedules = { obs = 3 }"), 2 + 152 + 302, 1e-9);
  EXPECT_NEAR(paid("on maturity { x = 2; pay sum(x) + x[B]; x = spot }"), 6, 1e-12);
}

TEST(Language, OnlyTheFirstTrueBranchRuns) {
  const std::string script = R"(on obs {
    n = date_number
    if n == 1 { x = 1; n = 2 } else if n <= 2 { x = 10 } else if n <= 3 { if spot[A] > 0 { x = 100 } else { x = 0 } }
    else { x = 1000 }
    pay x
  })";
  EXPECT_EQ(paid(script, "schedules = { obs = 5 }"), 2111);
}

TEST(Language, StopEndsPaymentsAndFreezesReports) {
  const TradeResult result = run_still(R"(n = 0; life = maturity
    on obs { n += 1; pay 1; if n >= 2 { life = time; stop; pay 1000; n = 50 }; pay 10 }
    on maturity { pay 5000; n = 60 }
    report n; report expected_life = life)",
                                       "schedules = { obs = 4 }");
  EXPECT_EQ(result.price.mean, 12);
  EXPECT_EQ(output_of(result, "n").mean, 2);
  EXPECT_EQ(output_of(result, "expected_life").mean, 0.5);
}

TEST(Language, BlocksRunByDateAndThenInTheOrderOfTheText) {
  EXPECT_EQ(paid("on maturity { x *= 2 }  on half { x = 3 }  on maturity { x += 1; pay x }", "dates = { half = 0.5 }"),
            7);
}

TEST(Language, AParameterMayHaveAValueForEachDate) {
  EXPECT_EQ(paid("on obs { pay c * date_number }  on maturity { pay 100 * c }",
                 "schedules = { obs = 3 }\nparameters = { c = { on = 'obs', values = [5, 7, 11] } }"),
            5 + 14 + 33 + 1100);
}

TEST(Language, CountedSchedulesRunFromTheStart) {
  EXPECT_DOUBLE_EQ(paid("on obs { pay time }", "start = 0.5\nschedules = { obs = 2 }"), 1.75);
}

TEST(Language, FlowsAreDiscountedFromTheirPaymentDates) {
  const auto worth = [](const std::string& script, const std::string& keys) {
    return price(moving_market("", 4) + script_trade(script, "schedules = { obs = 2 }\n" + keys)).trades[0].price.mean;
  };
  const auto discount = [](double time) { return std::exp(-0.05 * time); };
  EXPECT_NEAR(worth("on obs { pay 1 }", "payment = 3"), discount(0.5) + discount(3), 1e-13);
  EXPECT_NEAR(worth("on obs { pay 1 on late }", "dates = { late = 2 }"), 2 * discount(2), 1e-13);
  EXPECT_NEAR(worth("on obs { pay 1 on late; pay 3 }", "dates = { late = [0.75, 4] }"),
              discount(0.75) + discount(4) + 3 * discount(0.5) + 3 * discount(1), 1e-13);
  EXPECT_NEAR(worth("on obs { pay 1 after lag; pay 2 after 1 }", "parameters = { lag = 0.25 }"),
              discount(0.75) + discount(1.25) + 2 * discount(1.5) + 2 * discount(2), 1e-13);
}

TEST(Language, LevelsAtOrBelowZeroCompareAsNumbers) {
  for (const std::string level : {"0", "-5"}) {
    EXPECT_EQ(value_of(fmt::format("(spot[A] > {0}) + 2 * all(spot >= {0}) + 4 * ({0} < spot[B])", level)), 7);
    EXPECT_EQ(value_of(fmt::format("(spot[A] < {0}) + 2 * any(spot <= {0}) + 4 * ({0} >= spot[B])", level)), 0);
  }
  EXPECT_EQ(value_of("(spot[A] >= 100) + 2 * (spot[A] > 100) + 4 * (100 >= spot[A]) + 8 * (100 > spot[A])"), 5);
}

TEST(Language, SurvivalAtLevelsAtOrBelowZero) {
  const auto chance = [](const std::string& call) {
    const std::string script = "p = 1; throughout { p *= " + call + " } report p";
    return output_of(price(moving_market("", 500) + script_trade(script)).trades[0], "p").mean;
  };
  EXPECT_EQ(chance("stays_above(0)"), 1);
  EXPECT_EQ(chance("stays_above(-1)"), 1);
  EXPECT_EQ(chance("stays_below(-1)"), 0);
  EXPECT_NEAR(chance("stays_between(0, 130)"), chance("stays_below(130)"), 1e-9);
}

class NanInACondition : public testing::TestWithParam<std::string> {};

TEST_P(NanInACondition, FailsTheRun) {
  const std::string script =
      "flag = 0; on obs { bad = sqrt(spot[B] - 60); " + GetParam() + " } on maturity { pay flag }";
  EXPECT_THROW(run_still(script, "schedules = { obs = 2 }"), RunError);
}

INSTANTIATE_TEST_SUITE_P(
    Language, NanInACondition,
    testing::Values("pay bad > 1", "pay bad != bad", "pay not bad", "pay sign(bad)", "pay if bad then 1 else 2",
                    "pay bad > 1 or true", "pay true and bad < 1", "pay any(spot > bad)", "pay spot[A] > log(-1)",
                    "if bad > 1 { pay 1 }", "if bad > 1 { } else { pay 1 }", "if bad > 1 { flag = 1 }",
                    "if bad > 1 { stop }", "if flag > 0 { pay 1 }; flag = 0 * (date_number == 2 or bad)",
                    "big = exp(100 * spot[A]); pay big - big > 0", "x = spot[A] * 0; pay x / x > 0"));

TEST(Language, DividingByAFixingOfZeroIsNotHiddenByAComparison) {
  const std::string market = "[asset.Z]\nmodel = 'custom'\nspot = 0\nstate.X = { drift = 0, diffusion = 0 }\n";
  EXPECT_THROW(price(kStillMarket + market + script_trade("on maturity { pay spot / spot(start) > 1 }", "asset = 'Z'")),
               RunError);
}

TEST(Language, NanOnAPathNotTakenIsHarmless) {
  EXPECT_EQ(paid(R"(on maturity {
    x = spot[B] - 60
    pay if x > 0 then log(x) else 1
    pay 2 * (x < 0 or log(x) > 1) + 100 * (x > 0 and log(x) > 1)
    if x < 0 { pay 4 } else if log(x) > 1 { pay log(x); stop }
    stop
    if log(x) > 1 { pay 100 }
  })"),
            7);
}

TEST(Language, ReadsTheStateOfTheModel) {
  const TradeResult result = price(R"([simulation]
paths = 20000
seed = 3
[market]
rate = 0
[asset.A]
model = "heston"
spot = 100
v0 = 0.09
kappa = 2
theta = 0.04
xi = 0.4
rho = -0.5
)" + script_trade("report v = state.variance"))
                                 .trades[0];
  EXPECT_NEAR(output_of(result, "v").mean, 0.04 + 0.05 * std::exp(-2), 4 * output_of(result, "v").std_error);
}

TEST(Language, ReportsHaveStandardErrors) {
  const Estimate above = output_of(price(moving_market() + script_trade("report p = spot > 110")).trades[0], "p");
  const double chance = gaussian_cdf((std::log(100 / 110.0) + 0.05 - 0.045) / 0.3);
  EXPECT_NEAR(above.mean, chance, 4 * above.std_error);
  EXPECT_NEAR(above.std_error, std::sqrt(chance * (1 - chance) / 20000), 1e-4);
}

const std::string kHistory = "history = { times = [-0.75, -0.5, -0.25], values = [83, 58.1, 120] }";

double seasoned(const std::string& script, const std::string& keys) {
  return price(moving_market(kHistory, 64) + script_trade(script, keys)).trades[0].price.mean;
}

TEST(Seasoned, PastFlowsCountOnlyIfUnpaid) {
  EXPECT_NEAR(seasoned("on obs { pay spot; pay spot after 0.375 }", "dates = { obs = [-0.5, -0.25] }"),
              120 * std::exp(-0.05 * 0.125), 1e-11);
}

TEST(Seasoned, APastStopEndsTheTrade) {
  const std::string script = "on obs { if spot > level { stop } }  on maturity { pay 1 }";
  const std::string keys = "dates = { obs = [-0.5, -0.25] }\nparameters.level = ";
  EXPECT_EQ(seasoned(script, keys + "110"), 0);
  EXPECT_NEAR(seasoned(script, keys + "125"), std::exp(-0.05), 1e-14);
}

TEST(Seasoned, AFixingExactlyAtALevelIsAtIt) {
  EXPECT_EQ(seasoned(R"(initial = spot(start)
    on obs { pay (spot / initial >= 0.7) + 2 * (spot <= 0.7 * initial) + 4 * (spot / initial == 0.7) on today })",
                     "start = -0.75\ndates = { obs = -0.5 }"),
            7);
}

TEST(Seasoned, ContinuousMonitoringSeesTheHistory) {
  EXPECT_NEAR(seasoned("low = 1000; throughout past { low = min(low, lowest_spot) }  on today { pay low }",
                       "dates = { past = [-0.75, 0] }"),
              58.1, 1e-11);
}

TEST(Seasoned, AMissingFixingNamesItsDate) {
  EXPECT_THAT(problems_in(moving_market(kHistory) + script_trade("on maturity { pay spot(d) }", "dates.d = -0.125")),
              HasSubstr("-0.125"));
}

TEST(Files, AnyLineEndsAByteOrderMarkTabsAndCommentsChangeNothing) {
  const std::string job =
      kStillMarket + "[[trade]]\nid = 's'\ntype = 'script'\nasset = 'A'\nmaturity = 1\nscript_file = 'p'";
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text = fmt::format("\xEF\xBB\xBF# caf\xE9{0}on\tmaturity {{ # 1{0}\tpay stop{0}}} # last", end);
    // Reaching the fault on the right line shows that all before it was read.
    EXPECT_THAT(problems_in(JobInput{"job.toml", job, {}, {{"p", text}}}), testing::StartsWith("p:3:6: "));
    std::string good = text;
    good.replace(good.find("stop"), 4, "spot");
    EXPECT_EQ(problems_in(JobInput{"job.toml", job, {}, {{"p", good}}}), "");
  }
}

}  // namespace
}  // namespace pathfold::test
