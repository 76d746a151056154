#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>

#include "engine/jobs.hpp"
#include "support/pricing.hpp"

namespace pathfold::test {
namespace {

using Simulation = OnEachBackend;
PATHFOLD_ON_EACH_BACKEND(Simulation);

TEST_P(Simulation, SinglePrecisionDoesNotDriftAsTheCountGrows) {
  const std::string paths = GetParam() == "cuda" ? "68719476736" : "1073741824";  // 2^36 and 2^30
  const Results results = price(market_with() + call_trade("a"),
                                {"simulation.precision=single", "simulation.paths=" + paths}, this_backend());
  EXPECT_TRUE(agrees(results.trades[0].price, kEuropeanCall, 0, 3));
  EXPECT_NEAR(results.trades[0].price.std_dev, 14.719404, 0.003);
}

TEST_P(Simulation, ASmallSpreadAroundALargeMeanSurvivesSinglePrecision) {
  const Results results = price(
      market_with() + call_trade("a"),
      {"simulation.precision=single", "simulation.paths=1e6", "asset.A.vol=1e-4", "trade.a.strike=0"}, this_backend());
  EXPECT_NEAR(results.trades[0].price.std_dev, 0.01, 4 * 0.01 / std::sqrt(2e6));
  EXPECT_NEAR(results.trades[0].price.excess_kurtosis, 0, 4 * std::sqrt(24 / 1e6));
}

TEST_P(Simulation, ThePortfoliosErrorKnowsThatTradesAreCorrelated) {
  const Results results =
      price(market_with() + call_trade("long") + "quantity = 3\n" + call_trade("short") + "quantity = -2\n", {},
            this_backend());
  EXPECT_NEAR(results.portfolio.mean, results.trades[0].price.mean, 1e-12);
  EXPECT_NEAR(results.portfolio.std_error, results.trades[0].price.std_error, 1e-12);
}

TEST_P(Simulation, AConvergencePointIsTheResultOfAShorterRun) {
  const std::string job = market_with() + call_trade("a", "type = 'asian'\nmaturity = 1\nfixings = 100");
  const Results longer = price(job, {}, this_backend());
  const Results shorter = price(job, {"simulation.paths=8192"}, this_backend());
  ASSERT_EQ(longer.convergence.size(), 4);
  EXPECT_EQ(longer.convergence[1].paths, 8192);
  EXPECT_EQ(longer.convergence[1].prices[0], shorter.trades[0].price.mean);
  EXPECT_EQ(longer.convergence.back().portfolio_std_error, longer.portfolio.std_error);
}

TEST_P(Simulation, StoredPathsAreThoseThatWerePriced) {
  const Results results = price(market_with(kHestonModel) + call_trade("a"),
                                {"simulation.paths=300", "simulation.sample_paths=300"}, this_backend());
  ASSERT_EQ(results.sample.spots.size(), 300 * results.times.size());
  double total = 0;
  for (std::size_t path = 0; path < 300; ++path) {
    EXPECT_EQ(results.sample.spots[path * results.times.size()], 100);
    total += std::max(results.sample.spots[(path + 1) * results.times.size() - 1] - 100, 0.0);
  }
  EXPECT_NEAR(results.trades[0].price.mean, std::exp(-0.05) * total / 300, 1e-10);
}

TEST_P(Simulation, CashFlowsOfOneDateAreOneRowAndAddUpToThePrice) {
  const Results results = price(market_with() + R"([[trade]]
id = 'note'
type = 'script'
maturity = 1
schedules = {coupons = 4}
script = '''
on coupons { pay spot }
on maturity { pay 100 - spot }
'''
)",
                                {"simulation.cash_flows=true"}, this_backend());
  const std::vector<CashFlow>& flows = results.trades[0].cash_flows;
  ASSERT_EQ(flows.size(), 4);
  double present_value = 0;
  for (const CashFlow& flow : flows) present_value += flow.amount * flow.discount_factor;
  EXPECT_NEAR(present_value, results.trades[0].price.mean, 1e-10);
  EXPECT_NEAR(flows[1].amount, 100 * std::exp(0.025), 4 * flows[1].std_error);
  EXPECT_NEAR(flows[3].amount, 100, 1e-10);
  EXPECT_LT(flows[3].std_error, 1e-10);
}

TEST_P(Simulation, AModelThatBreaksDownIsAnErrorEvenUnderADigital) {
  const std::string job =
      market_with("model = 'custom'\n[asset.A.state.S]\ndrift = '0'\ndiffusion = '20 * sqrt(log(S / 90))'\n") +
      call_trade("fragile", "type = 'digital'\ncash = 1\nmaturity = 1");
  EXPECT_THAT([&] { price(job, {}, this_backend()); },
              testing::ThrowsMessage<RunError>(testing::HasSubstr("trade 'fragile'")));
}

TEST_P(Simulation, AnAssetThatADividendHasRuinedStaysAtZero) {
  const std::string market = market_with() + "dividends = {times = [0.5], amounts = [1000]}\n";
  const Results results =
      price(market + "[[trade]]\nid = 'c'\ntype = 'cliquet'\nstart = 0.5\nresets = 4\nmaturity = 1\nlocal_floor = 0\n" +
                "[[trade]]\nid = 'g'\ntype = 'asian'\naverage = 'geometric'\noption = 'call'\nstrike = 0\n"
                "fixings = 100\nmaturity = 0.5\n",
            {}, this_backend());
  for (const TradeResult& trade : results.trades) EXPECT_NEAR(trade.price.mean, 0, 1e-50) << trade.id;
  EXPECT_THROW(price(market + "[[trade]]\nid = 'v'\ntype = 'variance_swap'\nstrike = 0\nfixings = 4\nmaturity = 1", {},
                     this_backend()),
               RunError);
}

TEST(BackEnds, CudaAndCpuAgreeToTenDigitsOnEveryExample) {
  if (const std::string reason = reason_to_skip("cuda"); !reason.empty()) GTEST_SKIP() << reason;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator("configs")) {
    if (entry.path().extension() != ".toml") continue;
    SCOPED_TRACE(entry.path());
    const Job job = load_job(entry.path(), {"simulation.paths=100003"}).job;
    const Results on_cpu = price(job);
    const Results on_gpu = price(job, backend("cuda"));
    for (std::size_t i = 0; i < job.trades.size(); ++i) {
      const Estimate& expected = on_cpu.trades[i].price;
      // Training magnifies rounding: on one back end, a change of 1e-9 in a spot moves a price by 0.07 standard errors.
      const double slack = job.trades[i].contract.exercise.parties.empty() ? 0 : 0.2 * expected.std_error;
      EXPECT_NEAR(on_gpu.trades[i].price.mean, expected.mean, 1e-10 * std::abs(expected.mean) + slack);
      EXPECT_NEAR(on_gpu.trades[i].price.std_error, expected.std_error, 1e-10 * expected.std_error + slack);
    }
  }
}

TEST(ErrorBars, CoverTheTruthAsOftenAsTheyClaim) {
  constexpr int kSeeds = 1000;
  Job job = job_of(market_with() + call_trade("a"));
  int covered = 0;
  for (job.simulation.seed = 0; job.simulation.seed < kSeeds; ++job.simulation.seed) {
    const Estimate found = price(job).trades[0].price;
    covered += static_cast<int>(found.low <= kEuropeanCall && kEuropeanCall <= found.high);
  }
  EXPECT_NEAR(covered, 0.95 * kSeeds, 3 * std::sqrt(0.95 * 0.05 * kSeeds));
}

}  // namespace
}  // namespace pathfold::test
