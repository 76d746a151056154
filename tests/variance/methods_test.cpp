// Each method leaves the price where it is, lowers its error, and reports that error truly.
#include <gmock/gmock.h>

#include "book/pricing.hpp"
#include "jobs.hpp"

namespace pathfold::test {
namespace {

const std::vector<Settings> kMethods{
    {"antithetic=true"},
    {"control_variate=true"},
    {"sampler=sobol"},
    {"importance_sampling=true"},
    {"sampler=sobol", "antithetic=true", "control_variate=true", "importance_sampling=true", "precision=single"}};

class Methods : public OnEachBackend {};

TEST_P(Methods, AgreeWithPlainPathsUnderEachModel) {
  const std::vector<std::string> trades{
      option("asian", 100, R"(, fixings = 20, quantity = -2, netting_set = "one")"),
      R"(type = "lookback", asset = "B", option = "call", monitoring = "continuous")",
      R"(type = "autocall", assets = ["A", "B"], observations = 4, coupon = 0.02, call_level = 1, knock_in = 0.8)"};
  for (const std::string_view model :
       {kLognormal, kHeston,
        std::string_view(R"(model = "merton", vol = 0.2, jump_intensity = 1, jump_mean = -0.1, jump_vol = 0.1)"),
        std::string_view(R"(model = "sabr", alpha = 2, beta = 0.5, rho = -0.3, nu = 0.4)")}) {
    const Settings common{"simulation.steps_per_year=20", "simulation.cash_flows=true"};
    const Results plain = price(job_text(model, trades, 1 << 17), common);
    for (const Settings& method : kMethods) {
      // A GPU takes seconds to compile each of these, and only the models' own code differs.
      if (GetParam() == "cuda" && model != kLognormal) continue;
      SCOPED_TRACE(std::string(model) + " with " + method.back());
      Settings settings = simulation(method);
      settings.insert(settings.end(), common.begin(), common.end());
      const Results results = price(job_text(model, trades), settings, this_backend());
      const auto expect_near = [](double value, double error, double expected, double its_error) {
        EXPECT_NEAR(value, expected, 4.5 * std::hypot(error, its_error) + 1e-6);
      };
      double total = 0;
      for (std::size_t i = 0; i < trades.size(); ++i) {
        const TradeResult& found = results.trades[i];
        const TradeResult& known = plain.trades[i];
        total += found.quantity * found.price.mean;
        expect_near(found.price.mean, found.price.std_error, known.price.mean, known.price.std_error);
        for (std::size_t k = 0; k < known.cash_flows.size(); ++k)
          expect_near(found.cash_flows[k].amount, found.cash_flows[k].std_error, known.cash_flows[k].amount,
                      known.cash_flows[k].std_error);
        for (std::size_t k = 0; k < known.outputs.size(); ++k)
          expect_near(found.outputs[k].value.mean, found.outputs[k].value.std_error, known.outputs[k].value.mean,
                      known.outputs[k].value.std_error);
      }
      EXPECT_NEAR(results.portfolio.mean, total, 1e-4);
      EXPECT_NEAR(results.netting_sets[0].value.mean, -2 * results.trades[0].price.mean, 1e-4);
      EXPECT_THAT(results.warnings, testing::Each(testing::StartsWith("Step bias")));  // of the coarse steps
    }
  }
}

TEST_P(Methods, LowerTheVarianceOfAnAsian) {
  const std::string job = job_text(kLognormal, {option("asian", 100, ", fixings = 50")}, 1 << 17);
  const auto variance = [&](Settings keys) {
    return std::pow(price(job, simulation(std::move(keys)), this_backend()).portfolio.std_error, 2);
  };
  const double plain = variance({});
  EXPECT_GT(plain / variance({"antithetic=true"}), 1.5);
  EXPECT_GT(plain / variance({"control_variate=true"}), 1500);
  EXPECT_GT(plain / variance({"sampler=sobol"}), 300);
  EXPECT_GT(plain / variance({"sampler=sobol", "control_variate=true"}), 30000);
}

PATHFOLD_ON_EACH_BACKEND(Methods);

// The benchmark's `coverage` section is the long form.
TEST(Intervals, CoverTheTruth) {
  constexpr int kSeeds = 100;
  const std::vector<std::pair<std::string, double>> cases{
      {job_text(kLognormal, {R"(type = "basket", assets = ["A", "B"], weights = [1, -1], option = "call", strike = 0)"},
                8192),
       black_call(100, 100, 0.04)},
      {job_text(kLognormal, {option("digital", 105, ", cash = 1")}, 8192), digital_call(105)}};
  for (const Settings& method :
       {kMethods[0], kMethods[1], kMethods[2], kMethods[3], {"paths=1e7", "target_error={relative=0.01}"}}) {
    int covered = 0;
    for (const auto& [text, truth] : cases) {
      Job job = job_of(text, simulation(method));
      for (int seed = 0; seed < kSeeds; ++seed) {
        ++job.simulation.seed;
        const Estimate found = price(job).portfolio;
        covered += static_cast<int>(found.low <= truth && truth <= found.high);
      }
    }
    EXPECT_THAT(covered, testing::AllOf(testing::Ge(180), testing::Le(198))) << method.back();
  }
}

TEST(Antithetic, APairIsOneSampleAndAnOddCountIsRoundedUp) {
  const Results results = price(job_text(kLognormal, {option("vanilla", 100)}, 1001), simulation({"antithetic=true"}));
  EXPECT_EQ(results.paths, 1002);
  EXPECT_NEAR(results.portfolio.std_error, results.portfolio.std_dev / std::sqrt(501), 1e-12);
}

TEST(ControlVariate, MakesAVanillaAllButExactEvenDeepInTheMoney) {
  for (const double strike : {100.0, 130.0, 35.0}) {
    const Estimate found =
        price(job_text(kLognormal, {option("vanilla", strike)}), simulation({"control_variate=true"})).portfolio;
    EXPECT_TRUE(agrees(found, black_call(100, strike, 0.04), 1e-11)) << strike;
    EXPECT_LT(found.std_error, 1e-5) << strike;
  }
}

TEST(TargetError, StopsSoonAfterEveryPriceMeetsIt) {
  const std::string job = job_text(kLognormal, {option("vanilla", 100), option("vanilla", 130)}, u64{1} << 40);
  const Results absolute = price(job, simulation({"target_error=0.01"}));
  EXPECT_EQ(absolute.target_met, true);
  EXPECT_THAT(absolute.trades[0].price.std_error, testing::AllOf(testing::Le(0.01), testing::Gt(0.009)));
  EXPECT_EQ(absolute.convergence.back().paths, absolute.paths);

  const Estimate relative = price(job, simulation({"target_error={relative=0.005}"})).trades[1].price;
  EXPECT_THAT(relative.std_error / relative.mean, testing::AllOf(testing::Le(0.005), testing::Gt(0.0045)));
}

TEST(TargetError, DoesNotStopBeforeARarePathHasPaid) {
  const Results results = price(job_text(kLognormal, {option("digital", 240, ", cash = 1")}, 1 << 30),
                                simulation({"target_error=0.01", "importance_sampling=false"}));
  EXPECT_GT(results.portfolio.std_error, 0);
  EXPECT_TRUE(agrees(results.portfolio, digital_call(240)));
}

TEST(TargetError, SaysWhenTheCapComesFirst) {
  const Results results = price(job_text(kLognormal, {option("vanilla", 100)}), simulation({"target_error=1e-3"}));
  EXPECT_EQ(results.paths, 1 << 15);
  EXPECT_EQ(results.target_met, false);
  EXPECT_THAT(results.warnings, testing::ElementsAre(testing::HasSubstr("not met within the cap of 32768 paths")));
}

Results price_as_rows(int trades, Settings keys, Backend& on = backend()) {
  std::vector<std::string> options;
  for (int i = 0; i < trades; ++i)
    options.push_back(i % 4 < 3 ? option("vanilla", 80 + 0.1 * i) : option("asian", 80 + i, ", fixings = 20"));
  const Job job = job_of(job_text(kLognormal, options), simulation(std::move(keys)));
  Solo solo;
  return price_job(job, plan_job(job, 1), on, solo).value();
}

TEST(ManyTrades, StopAtTheirTarget) {
  const Results results = price_as_rows(40, {"paths=1e12", "target_error=0.05"});
  EXPECT_EQ(results.target_met, true);
  EXPECT_THAT(results.trades[0].price.std_error, testing::AllOf(testing::Le(0.05), testing::Gt(0.04)));
}

TEST_P(Methods, GiveARowWhatItGetsAlone) {
  for (const Settings& keys : {Settings{"antithetic=true"}, {"sampler=sobol"}, {"sampler=sobol", "antithetic=true"}}) {
    const Results rows = price_as_rows(40, keys, this_backend());
    const std::array alone{std::pair(0, option("vanilla", 80)), std::pair(7, option("asian", 87, ", fixings = 20"))};
    for (const auto& [row, trade] : alone) {
      const Estimate expected = price(job_text(kLognormal, {trade}), simulation(keys)).portfolio;
      EXPECT_NEAR(rows.trades[row].price.mean, expected.mean, 1e-9) << keys.back();
      EXPECT_NEAR(rows.trades[row].price.std_error, expected.std_error, 1e-9) << keys.back();
    }
    double all_errors = 0;
    for (const TradeResult& trade : rows.trades) all_errors += trade.price.std_error;
    EXPECT_THAT(rows.portfolio.std_error / all_errors, testing::AllOf(testing::Gt(0.5), testing::Le(1))) << keys.back();
  }
}

TEST(ManyTrades, TakeControlsFusedOrAsRows) {
  EXPECT_LT(price_as_rows(33, {"control_variate=true"}).portfolio.std_error, 1e-2);
  EXPECT_LT(price_as_rows(257, {"control_variate=true", "paths=8192"}).portfolio.std_error, 0.1);
}

}  // namespace
}  // namespace pathfold::test
