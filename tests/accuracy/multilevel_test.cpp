// Multilevel Monte Carlo: its price, its error, its cost and its refusals.
#include <gmock/gmock.h>

#include "book/pricing.hpp"
#include "jobs.hpp"

namespace pathfold::test {
namespace {

class Multilevel : public OnEachBackend {};
PATHFOLD_ON_EACH_BACKEND(Multilevel);

TEST_P(Multilevel, MeetsTheTargetForAFractionOfTheWork) {
  const Results results =
      price(kEulerBlackScholes, {"simulation.paths=1e9", "simulation.target_error=0.004"}, this_backend());
  const TradeResult& trade = results.trades[0];
  ASSERT_EQ(results.checks.multilevel, 1);
  EXPECT_TRUE(agrees(trade.price, kBlackScholesPrice));
  EXPECT_THAT(trade.price.std_error, testing::AllOf(testing::Le(0.004), testing::Gt(0.0035)));
  EXPECT_EQ(results.target_met, true);

  double sum = 0;
  double path_steps = 0;
  for (const LevelEntry& level : results.checks.levels) {
    sum += level.mean;
    path_steps += static_cast<double>(level.paths) * (level.steps + level.coarse_steps);
  }
  EXPECT_NEAR(sum, trade.price.mean, 1e-12);
  EXPECT_LT(20 * path_steps, std::pow(trade.price.std_dev / 0.004, 2) * steps_of(results));
}

TEST(MultilevelRun, AddsLevelsUntilTheBiasIsSmall) {
  const Results results =
      price(kEulerGrowth, {"simulation.paths=1e9", "simulation.target_error=0.3", "simulation.multilevel=true"});
  EXPECT_THAT(kGrowthPrice - euler_growth_price(steps_of(results)),
              testing::AllOf(testing::Lt(0.12), testing::Gt(0.03)));
  EXPECT_TRUE(agrees(results.trades[0].price, euler_growth_price(steps_of(results))));
}

TEST(MultilevelRun, ItsIntervalsCoverTheTruth) {
  constexpr int kSeeds = 100;
  double squares = 0;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    const Estimate estimate =
        price(kEulerBlackScholes, {"simulation.paths=1e9", "simulation.target_error=0.05", "simulation.multilevel=true",
                                   fmt::format("simulation.seed={}", seed)})
            .trades[0]
            .price;
    squares += std::pow((estimate.mean - kBlackScholesPrice) / estimate.std_error, 2);
  }
  EXPECT_NEAR(std::sqrt(squares / kSeeds), 1, 0.25);
}

TEST(MultilevelRun, KeepsToTheCapAndSaysSo) {
  const Results results =
      price(kEulerBlackScholes, {"simulation.paths=3e5", "simulation.target_error=1e-4", "simulation.multilevel=true"});
  EXPECT_THAT(results.paths, testing::AllOf(testing::Le(300'000U), testing::Gt(200'000U)));
  EXPECT_EQ(results.target_met, false);
  EXPECT_TRUE(agrees(results.trades[0].price, kBlackScholesPrice));
}

TEST(MultilevelRun, IsLeftOutWhereItGainsLittleOrIsTurnedOff) {
  EXPECT_EQ(price(kEulerBlackScholes, {"simulation.paths=1e9", "simulation.target_error=0.2"}).checks.multilevel, 0);
  const std::vector<std::string> large{"simulation.paths=1e9", "simulation.target_error=0.025",
                                       "simulation.multilevel=false"};
  EXPECT_EQ(price(kEulerBlackScholes, large).checks.multilevel, 0);
}

TEST(MultilevelRun, IsRefusedWithWhatItCannotDo) {
  for (const std::string setting : {"antithetic=true", "steps_per_year=10", "cash_flows=true", "paths=1000"}) {
    const Job job = job_of(kEulerBlackScholes, {"simulation.paths=1e9", "simulation.target_error=0.1",
                                                "simulation.multilevel=true", "simulation." + setting});
    EXPECT_THROW(plan_job(job, 1), InputError) << setting;
  }
  EXPECT_THROW(plan_job(job_of(kEulerBlackScholes, {"simulation.multilevel=true"}), 1), InputError);
}

}  // namespace
}  // namespace pathfold::test
