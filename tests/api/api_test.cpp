// The C++ API, through its public header alone.
#include <gmock/gmock.h>

#include <pathfold/pathfold.hpp>

#include "tests/process/process.hpp"

namespace pathfold {
namespace {

TEST(Api, PricesACallAtItsBlackScholesValue) {
  const PricedJob priced =
      price_file("configs/vanilla.toml", {.settings = {"simulation.paths=1e5", "trade.quantity=-2"}});
  const Figure& price = priced.trades.at(0).price;
  EXPECT_NEAR(price.value, 10.450583572185565, 4 * price.std_error);
  EXPECT_NEAR(priced.portfolio.value, -2 * price.value, 1e-9);
  EXPECT_EQ(priced.paths, 100'000);
}

TEST(Api, WritesAResultsFileAndNamesWhatItLeavesOut) {
  const test::ScratchFolder folder;
  folder.write("job.toml", "[simulation]\npaths = 100\n[book]\nfile = 'book.csv'\nbad_rows = 'skip'\n");
  folder.write("book.csv",
               "type,option,strike,maturity,spot,vol,rate,netting_set,trader\n"
               "vanilla,call,1,1,3,0,0,A\nvanilla,cal,1,1,3,0,0,A\n");
  const PricedJob priced = price_file(folder / "job.toml", {.hardware = Hardware::cpu, .output = folder / "out.h5"});
  EXPECT_DOUBLE_EQ(priced.netting_sets.at("A").value, 2);
  EXPECT_THAT(priced.warnings, testing::Contains(testing::HasSubstr("line 3")));
  EXPECT_THAT(priced.warnings, testing::Contains(testing::HasSubstr("trader")));
  EXPECT_THAT(folder.names(), testing::ElementsAre("book.csv", "job.toml", "out.h5"));
}

TEST(Api, MarksDoubtfulPricesAndTotals) {
  PricingOptions options{.settings = {"simulation.paths=1e4", "trade.strike=400", "trade.netting_set=far"}};
  EXPECT_FALSE(price_file("configs/vanilla.toml", options).portfolio.doubtful);
  options.settings.emplace_back("simulation.importance_sampling=false");
  const PricedJob priced = price_file("configs/vanilla.toml", options);
  EXPECT_TRUE(priced.trades.at(0).price.doubtful);
  EXPECT_TRUE(priced.netting_sets.at("far").doubtful);
  EXPECT_TRUE(priced.portfolio.doubtful);
}

TEST(Api, GivesThePortfoliosGreeksWithTheirMethods) {
  const PricedJob priced = price_file(
      "configs/vanilla.toml", {.settings = {"simulation.paths=1e5", "trade.quantity=-2", "simulation.greeks=all"}});
  const Figure& delta = priced.portfolio_greeks.at("delta:SPX");
  EXPECT_NEAR(delta.value, -2 * 0.636831, 4 * delta.std_error);
  EXPECT_EQ(delta.method, "tangent");
  EXPECT_EQ(priced.greek_inputs.at("delta:SPX").asset, "SPX");
}

TEST(Api, GivesScenariosAndDistributions) {
  const PricedJob priced =
      price_file("configs/scenarios.toml", {.settings = {"simulation.paths=2000", "distribution.bins=8"}});
  for (const PricedScenario& scenario : priced.scenarios) {
    double total = 0;
    for (const Amount& pnl : scenario.trade_pnl) total += pnl.value;
    EXPECT_NEAR(total, scenario.portfolio_pnl.value, 1e-6);
  }
  const TailLoss& loss = priced.value_at_risk.at(0);
  EXPECT_THAT(priced.scenarios, testing::Contains(testing::Truly([&](const PricedScenario& scenario) {
                return scenario.name == loss.scenario && scenario.portfolio_pnl.value == -loss.value_at_risk.value;
              })));
  EXPECT_EQ(priced.trade_value_at_risk.size(), priced.trades.size());
  double probability = 0;
  for (const PayoffRange& bin : priced.distributions.at(0).histogram) probability += bin.probability;
  EXPECT_NEAR(probability, 1, 1e-12);
}

TEST(Api, TellsABadJobFromAFailedRun) {
  EXPECT_THAT([] { price_text("[simulation]\npaths = -1"); },
              testing::ThrowsMessage<BadJob>(testing::HasSubstr("simulation.paths")));
  EXPECT_THROW(price_file("configs/vanilla.toml", {.output = "no/such/folder.h5"}), RunFailure);
}

}  // namespace
}  // namespace pathfold
