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

TEST(Api, WritesAResultsFileAndNamesSkippedRows) {
  const test::ScratchFolder folder;
  folder.write("job.toml", "[simulation]\npaths = 100\n[book]\nfile = 'book.csv'\nbad_rows = 'skip'\n");
  folder.write("book.csv",
               "type,option,strike,maturity,spot,vol,rate,netting_set\n"
               "vanilla,call,1,1,3,0,0,A\nvanilla,cal,1,1,3,0,0,A\n");
  const PricedJob priced = price_file(folder / "job.toml", {.hardware = Hardware::cpu, .output = folder / "out.h5"});
  EXPECT_DOUBLE_EQ(priced.netting_sets.at("A").value, 2);
  EXPECT_THAT(priced.warnings, testing::Contains(testing::HasSubstr("line 3")));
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

TEST(Api, TellsABadJobFromAFailedRun) {
  EXPECT_THAT([] { price_text("[simulation]\npaths = -1"); },
              testing::ThrowsMessage<BadJob>(testing::HasSubstr("simulation.paths")));
  EXPECT_THROW(price_file("configs/vanilla.toml", {.output = "no/such/folder.h5"}), RunFailure);
}

}  // namespace
}  // namespace pathfold
