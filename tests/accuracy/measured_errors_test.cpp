// Step bias and rounding, as a run reports and removes them.
#include <gmock/gmock.h>

#include "io/report.hpp"
#include "io/results_file.hpp"
#include "jobs.hpp"

namespace pathfold::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class MeasuredErrors : public OnEachBackend {};
PATHFOLD_ON_EACH_BACKEND(MeasuredErrors);

TEST_P(MeasuredErrors, AGivenGridIsKeptAndItsBiasReported) {
  for (const int steps : {16, 100, 400}) {
    const Results results = price(kEulerGrowth, {fmt::format("simulation.steps_per_year={}", steps)}, this_backend());
    const TradeResult& trade = results.trades[0];
    EXPECT_EQ(steps_of(results), steps);
    EXPECT_NEAR(trade.bias / (kGrowthPrice - euler_growth_price(steps)), 1, 0.1) << steps;
    EXPECT_TRUE(covers(trade.price, kGrowthPrice));
    EXPECT_TRUE(covers(results.portfolio, kGrowthPrice));
    EXPECT_THAT(results.warnings, ElementsAre(AllOf(HasSubstr("too low"), HasSubstr("Raise steps_per_year"))));
  }
}

TEST_P(MeasuredErrors, TheDefaultGridIsRefinedUntilTheBiasIsSmall) {
  const Results results = price(kEulerGrowth, {"simulation.paths=400"}, this_backend());
  const double error = results.trades[0].price.std_error;
  EXPECT_GT(kGrowthPrice - euler_growth_price(512), error);
  EXPECT_EQ(steps_of(results), 512 * results.checks.refinement);
  EXPECT_THAT(kGrowthPrice - euler_growth_price(steps_of(results)),
              AllOf(testing::Lt(0.4 * error), testing::Gt(0.1 * error)));
  EXPECT_THAT(results.warnings, testing::IsEmpty());
}

TEST(StepBias, WhatRefinementLeavesIsSaidAndCovered) {
  const Results results = price(kEulerGrowth, {"simulation.paths=3e4"});
  EXPECT_EQ(results.checks.refinement, 16);
  EXPECT_TRUE(covers(results.trades[0].price, kGrowthPrice));
  EXPECT_THAT(results.warnings, ElementsAre(HasSubstr("set steps_per_year above the 8192")));
}

TEST(StepBias, LessVarianceAsksForMoreSteps) {
  const Results plain = price(kEulerGrowth, {"simulation.paths=128"});
  const Results paired = price(kEulerGrowth, {"simulation.paths=128", "simulation.antithetic=true"});
  EXPECT_GT(paired.checks.refinement, 2 * plain.checks.refinement);
}

TEST(StepBias, NoiseDoesNotRefineTheGrid) {
  int refined = 0;
  for (int seed = 1; seed <= 20; ++seed) {
    const Results results =
        price(job_text(kHeston, kCall), {"simulation.paths=2e4", fmt::format("simulation.seed={}", seed)});
    refined += results.checks.refinement > 1 ? 1 : 0;
  }
  EXPECT_LE(refined, 1);
}

TEST(StepBias, ABiasThatCouldHideInTheNoiseIsSaid) {
  const std::string wild = "model = 'heston'\nv0 = 0.04\ntheta = 0.04\nkappa = 0.5\nxi = 1\nrho = -0.9";
  const Results results = price(job_text(wild, kCall), {"simulation.steps_per_year=8", "trade.a.maturity=10"});
  EXPECT_GT(results.trades[0].bias_error, 2 * results.trades[0].price.std_error);
  EXPECT_THAT(results.warnings, ElementsAre(HasSubstr("may be as large as")));
}

TEST(StepBias, OnlyATradeWithABiasHasAFigure) {
  const Results results = price(job_text(kMerton, kCall + "\n[[trade]]\nid = 'b'\ntype = 'lookback'\noption = 'put'\n"
                                                          "maturity = 1\nmonitoring = 'continuous'"),
                                {"simulation.paths=1000"});
  EXPECT_TRUE(std::isnan(results.trades[0].bias));
  EXPECT_GT(results.trades[1].bias_error, 0);
}

TEST(StepBias, IsMeasuredUnderATrainedExerciseRule) {
  const Results results =
      price(job_text(kHeston, "type = 'vanilla'\noption = 'put'\nstrike = 100\nmaturity = 1\nexercise = 4"),
            {"simulation.paths=2e4", "simulation.precision='single'"});
  EXPECT_LT(results.trades[0].bias, 4 * results.trades[0].bias_error);
  EXPECT_LT(results.trades[0].rounding, 0.1 * results.trades[0].price.std_error);
}

TEST_P(MeasuredErrors, HarmlessRoundingIsStoredAndChangesNothing) {
  const std::string job = job_text("model = 'black_scholes'\nvol = 0.2", kCall);
  const Results results = price(job, {"simulation.precision='single'"}, this_backend());
  const TradeResult& trade = results.trades[0];
  EXPECT_THAT(trade.rounding, AllOf(testing::Gt(0), testing::Lt(1e-4)));
  EXPECT_EQ(trade.relative_rounding, trade.rounding / trade.price.mean);
  EXPECT_NEAR(trade.price.high - trade.price.mean, 1.96 * trade.price.std_error, 1e-4);
  EXPECT_THAT(results.warnings, testing::IsEmpty());
  EXPECT_TRUE(std::isnan(price(job, {}, this_backend()).trades[0].rounding));
}

// Near 1e8 the floats are 8 apart, so the strike is off by 3.
TEST_P(MeasuredErrors, RoundingThatMattersWidensTheInterval) {
  const std::string job = job_text("model = 'black_scholes'\nvol = 1e-6",
                                   "type = 'vanilla'\noption = 'call'\nstrike = 99999003\nmaturity = 1");
  const Results results =
      price(job, {"simulation.precision='single'", "asset.A.spot=1e8", "market.rate=0"}, this_backend());
  const TradeResult& trade = results.trades[0];
  EXPECT_FALSE(agrees(trade.price, 997));
  EXPECT_NEAR(trade.rounding, std::abs(trade.price.mean - 997), 1);
  EXPECT_TRUE(covers(trade.price, 997));
  EXPECT_THAT(results.warnings, ElementsAre(HasSubstr(R"(Use precision = "double")")));
}

TEST(ErrorReports, KeepTheThreeErrorsApartAndSurviveTheFile) {
  RunRecord record{.results = price(kEulerGrowth, {"simulation.steps_per_year=16", "simulation.precision='single'"})};
  const std::string path = testing::TempDir() + "measured_errors.h5";
  write_results(path, record, std::chrono::steady_clock::now());
  const RunRecord read = read_results(path, ResultsPart::everything);
  std::filesystem::remove(path);
  EXPECT_EQ(json_report(read), json_report(record));
  EXPECT_THAT(json_report(read),
              AllOf(HasSubstr(R"("bias_error")"), HasSubstr(R"("relative_rounding")"), HasSubstr(R"("levels")")));
  EXPECT_THAT(table_report(read), testing::ContainsRegex("std error .* step bias +rounding"));
  EXPECT_THAT(csv_report(read), HasSubstr(",bias,rounding\n"));
}

}  // namespace
}  // namespace pathfold::test
