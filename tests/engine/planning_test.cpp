#include <gmock/gmock.h>

#include <random>

#include "engine/batches.hpp"
#include "engine/jobs.hpp"
#include "support/pricing.hpp"

namespace pathfold::test {
namespace {

using testing::ElementsAre;

std::string asian_on(const std::string& id, const std::string& fixings) {
  return call_trade(id, "type = 'asian'\nmaturity = 1\nfixings = " + fixings);
}

TEST(TimeGrid, HoldsEachDateOnceAndNothingElseForAnExactModel) {
  const Plan plan = make_plan(job_of(market_with() + "dividends = {times = [0.5, 2], amounts = [1, 1]}\n" +
                                     asian_on("a", "[0.3, 0.7]") + asian_on("b", "[0.30000000000000004, 0.700001]")));
  EXPECT_THAT(plan.times, ElementsAre(0, 0.3, 0.5, 0.7, 0.700001, 1));
  EXPECT_TRUE(plan.exact);
}

TEST(TimeGrid, CloseDatesDoNotShortenOtherSteps) {
  const auto plan_for = [](const std::string& fixings) {
    return make_plan(job_of(market_with(kHestonModel) + asian_on("a", fixings), {"simulation.steps_per_year=10"}));
  };
  EXPECT_EQ(plan_for("[0.5]").kernel.steps, 10);
  EXPECT_EQ(plan_for("[0.5, 0.500001]").kernel.steps, 11);
  EXPECT_EQ(plan_for("252").kernel.steps, 252);
  EXPECT_FALSE(plan_for("1").exact);
}

TEST(TimeGrid, PastItsLimitIsRefusedBeforeItIsBuilt) {
  const Job job = job_of(market_with(kHestonModel) + call_trade("a", "type = 'vanilla'\nmaturity = 150"),
                         {"simulation.steps_per_year=1e5"});
  EXPECT_THAT([&] { make_plan(job); }, testing::ThrowsMessage<InputError>(testing::HasSubstr("15000000 steps")));
}

TEST(TimeGrid, AContractWithAStepBiasRefinesItsOwnWatch) {
  const std::string job = market_with() + R"([[trade]]
id = 'range'
type = 'script'
start = 0.5
maturity = 1
script = 'a = 999; b = 0; throughout { a = min(a, lowest_spot); b = max(b, highest_spot) }  on maturity { pay b - a }'
)";
  const Plan plan = make_plan(job_of(job));
  EXPECT_FALSE(plan.exact);
  EXPECT_EQ(plan.kernel.steps, 1 + 256);
  EXPECT_THAT(make_plan(job_of(job, {"simulation.steps_per_year=4"})).times, ElementsAre(0, 0.5, 0.75, 1));
}

TEST(TimeGrid, StoredPathsKeepTheirDividendsAfterTheAssetsLastTrade) {
  const Results results =
      price(market_with("model = 'black_scholes'\nvol = 0\ndividends = {times = [1.5], amounts = [10]}\n") +
                "[asset.B]\nspot = 1\n" + kPlainModel + call_trade("a", "type = 'vanilla'\nmaturity = 1\nasset = 'A'") +
                call_trade("b", "type = 'vanilla'\nmaturity = 2\nasset = 'B'"),
            {"simulation.sample_paths=1", "market.rate=0"});
  EXPECT_NEAR(results.sample.spots.at(2 * (results.times.size() - 1)), 90, 1e-10);
}

TEST(Plan, TradesThatDifferOnlyInTheirTermsShareAKernel) {
  const std::string text = market_with() + asian_on("a", "12");
  const auto code_of = [&](std::vector<std::string> settings) {
    const std::string code = listing(make_plan(job_of(text, std::move(settings))).kernel);
    return code.substr(code.find("steps:"));
  };
  EXPECT_EQ(code_of({}), code_of({"trade.a.fixings=500", "trade.a.strike=3", "trade.a.option=put", "asset.A.vol=0.5"}));
}

TEST(Batches, TheRanksSharesCoverEachPathOnceUpToTheLargestRun) {
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 2000; ++trial) {
    const u64 chunk = kRoundPaths << (random() % 7);
    const u64 end = 1 + (random() >> (11 + trial % 53));
    const PathRange batch{random() % end / chunk * chunk, end};
    const int ranks = 1 + static_cast<int>(random() % 9);
    u64 next = batch.first;
    for (const PathRange& range : split_at_milestones(batch, chunk)) {
      ASSERT_TRUE(range.end == end || is_milestone(range.end, chunk));
      for (int rank = 0; rank < ranks; ++rank) {
        const PathRange share = share_of(range, chunk, rank, ranks);
        ASSERT_EQ(share.first, next);
        ASSERT_TRUE(share.size() == 0 || share.first % chunk == 0);
        ASSERT_LE(share.size(), range.size() / ranks + 2 * chunk);
        next = share.end;
      }
    }
    ASSERT_EQ(next, end);
  }
}

}  // namespace
}  // namespace pathfold::test
