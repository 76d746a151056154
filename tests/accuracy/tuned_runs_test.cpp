// Levels, step bias and rounding where the pilots find rare paths or change the kernel.
#include <gmock/gmock.h>

#include "accuracy/bias_fit.hpp"
#include "jobs.hpp"

namespace pathfold::test {
namespace {

const std::string kEulerModel = "model = 'custom'\n[asset.A.state.S]\ndrift = 'rate * S'\ndiffusion = '0.2 * S'";

TEST(TunedRuns, LevelsDoNotHideARareLargePayment) {
  const std::string job = job_text(kEulerModel,
                                   "type = 'script'\nmaturity = 1\nscript = 'on maturity { pay max(spot - 100, 0) + "
                                   "(if spot > 330 then 1e8 else 0) }'");
  const Results automatic = price(job, {"simulation.paths=1e6", "simulation.target_error=0.02"});
  EXPECT_EQ(automatic.checks.multilevel, 0);
  EXPECT_THAT(automatic.accumulators.tuning.shifted_trades, testing::ElementsAre(0));

  const Results forced =
      price(job, {"simulation.paths=1e6", "simulation.target_error=0.02", "simulation.multilevel=true"});
  EXPECT_EQ(forced.trades[0].doubtful, 1);
  EXPECT_EQ(forced.target_met, false);
  EXPECT_THAT(forced.warnings, testing::Contains(testing::HasSubstr("Leave out `multilevel = true`")));
}

TEST(TunedRuns, TheBiasOfAFarPriceIsMeasuredUnderItsShift) {
  const std::string job = job_text(kEulerModel, "type = 'vanilla'\noption = 'call'\nstrike = 300\nmaturity = 1");
  const double truth =
      price(job_text("model = 'black_scholes'\nvol = 0.2", kCall), {"trade.strike=300"}).portfolio.mean;
  for (const std::string steps : {"64", "256"}) {
    const TradeResult far = price(job, {"simulation.steps_per_year=" + steps, "simulation.paths=3e4"}).trades[0];
    EXPECT_NEAR(far.bias, truth - far.price.mean, 3 * std::hypot(far.bias_error, far.price.std_error)) << steps;
    EXPECT_GT(far.bias, 4 * far.bias_error) << steps;
  }
  EXPECT_GT(price(job, {"simulation.paths=4096"}).checks.refinement, 1);

  const Results plain = price(job, {"simulation.steps_per_year=8", "simulation.importance_sampling=false"});
  EXPECT_TRUE(std::isnan(plain.trades[0].bias));
  EXPECT_THAT(plain.warnings, testing::Contains(testing::HasSubstr("was not measured")));

  const Results near =
      price(kEulerBlackScholes, {"simulation.steps_per_year=8", "simulation.importance_sampling=true"});
  EXPECT_GT(near.trades[0].bias_error, 0);
}

TEST(TunedRuns, ARungThatNeverPaidIsNoExactZero) {
  const std::vector<Halving> halvings{{0.5, {0, 0}}, {0.25, {0.1, 0.01}}};
  EXPECT_NEAR(fit_bias(halvings, 0.25).bias.value, 0.2, 1e-12);
}

TEST(TunedRuns, RoundingIsThatOfTheKernelWithItsControls) {
  int covered = 0;
  for (int seed = 1; seed <= 10; ++seed) {
    const Results results = price(
        job_text("model = 'black_scholes'\nvol = 0.2", kCall),
        {"simulation.control_variate=true", "simulation.precision=single", fmt::format("simulation.seed={}", seed)});
    covered += static_cast<int>(covers(results.trades[0].price, kBlackScholesPrice));
  }
  EXPECT_GE(covered, 8);
}

}  // namespace
}  // namespace pathfold::test
