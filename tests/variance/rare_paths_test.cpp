// By default, a price that rare paths carry is right, or is marked as doubtful.
#include <gmock/gmock.h>

#include "jobs.hpp"

namespace pathfold::test {
namespace {

constexpr std::string_view kWild = R"(model = "black_scholes", vol = 5.477225575051661)";  // a variance of 30

class RarePaths : public OnEachBackend {
 protected:
  static void expect_right(const std::string& job, double truth, Settings keys = {}) {
    const Results results = price(job, simulation(std::move(keys)), this_backend());
    EXPECT_TRUE(agrees(results.trades[0].price, truth)) << job;
    EXPECT_LT(results.trades[0].price.std_error, 0.05 * truth) << job;
    EXPECT_THAT(results.warnings, testing::IsEmpty()) << job;
  }
};

std::string script(std::string_view amount) {
  return fmt::format(R"(type = "script", asset = "A", script = "on maturity {{ pay {} }}")", amount);
}

TEST_P(RarePaths, AFarOptionGetsARelativeError) {
  for (const double strike : {220.0, 400.0, 4000.0})
    expect_right(job_text(kLognormal, {option("vanilla", strike)}), black_call(100, strike, 0.04));
  expect_right(job_text(kLognormal, {option("digital", 400, ", cash = 1")}), digital_call(400), {"precision=single"});
  expect_right(job_text(kLognormal, {option("vanilla", 400)}), black_call(100, 400, 0.04),
               {"sampler=sobol", "control_variate=true"});

  // The log of a geometric average of n fixings has this share of the variance.
  const double variance = 0.04 * 13 * 25 / (6 * 12 * 12);
  const double mean = 100 * std::exp(variance / 2 - 0.02 * 13 / 24);
  expect_right(job_text(kLognormal, {option("asian", 220, R"(, fixings = 12, average = "geometric")")}),
               black_call(mean, 220, variance));
}

TEST_P(RarePaths, ADriftThatTurnsOrComesLateIsFound) {
  // Without a rate, the fall and the rise are independent.
  const std::string down_and_up = R"(type = "script", asset = "A", schedules = {half = [0.5]}, script = """
low = 0
on half { low = spot }
on maturity { if low < 50 and spot > 2 * low { pay 1 } }""")";
  const double deviation = std::sqrt(0.02);
  expect_right(job_text(kLognormal, {down_and_up}),
               gaussian_cdf((0.01 - std::log(2)) / deviation) * gaussian_cdf((-0.01 - std::log(2)) / deviation));
  expect_right(
      job_text(kLognormal, {R"(type = "forward_start", asset = "A", option = "call", start = 0.9, moneyness = 1.4)"}),
      black_call(100, 140, 0.004));
}

TEST_P(RarePaths, EachModeIsFound) {
  const std::string both_tails = script("max(spot - 400, 0) + 4 * max(25 - spot, 0)");
  expect_right(job_text(kLognormal, {both_tails}), 2 * black_call(100, 400, 0.04));
  // Both assets get there together too seldom to count.
  expect_right(job_text(kLognormal, {R"(type = "best_of", assets = ["A", "B"], option = "call", strike = 400)"}),
               2 * black_call(100, 400, 0.04));
}

TEST_P(RarePaths, AMeanThatNoPlainPathShowsIsFound) {
  const double call = black_call(100, 100, 30);
  for (const char* key : {"seed=1", "control_variate=true", "precision=single"}) {
    expect_right(job_text(kWild, {option("vanilla", 100)}), call, {key});
    // Nearly every plain path of this straddle is worth 100.
    expect_right(job_text(kWild, {script("abs(spot - 100)")}), 2 * call, {key});
  }
}

TEST_P(RarePaths, OtherTradesKeepTheirPlainPaths) {
  const std::string job = job_text(kLognormal, {option("vanilla", 100), option("vanilla", 400)});
  const Results shifted = price(job, {}, this_backend());
  const Results plain = price(job, simulation({"importance_sampling=false"}), this_backend());
  EXPECT_NEAR(shifted.trades[0].price.mean, plain.trades[0].price.mean, 1e-12);
  EXPECT_THAT(shifted.accumulators.tuning.shifted_trades, testing::ElementsAre(1));
}

PATHFOLD_ON_EACH_BACKEND(RarePaths);

TEST(ManyRareTrades, GetAMixtureEachWhenAllAreShifted) {
  std::vector<std::string> trades;
  for (int i = 0; i < 35; ++i) trades.push_back(option("vanilla", 100 * std::pow(1.1, i)));
  const Results results = price(job_text(kLognormal, trades, 4096), simulation({"importance_sampling=true"}));
  EXPECT_THAT(results.warnings, testing::IsEmpty());
  for (const TradeResult& trade : results.trades) EXPECT_LT(trade.price.std_error, 0.08 * trade.price.mean) << trade.id;
}

TEST(DoubtfulPrices, AreMarkedWithoutShifts) {
  for (const std::string& job :
       {job_text(kLognormal, {option("vanilla", 400)}), job_text(kWild, {script("abs(spot - 100)")})}) {
    const Results results = price(job, simulation({"importance_sampling=false"}));
    EXPECT_EQ(results.trades[0].doubtful, 1) << job;
    EXPECT_THAT(results.warnings, testing::ElementsAre(testing::HasSubstr("Do not trust")));
  }
}

TEST(DoubtfulPrices, AreMarkedWhereRareJumpsCarryThem) {
  const std::string_view model = R"(model = "merton", vol = 0.2, jump_intensity = 1e-4, jump_mean = 5, jump_vol = 0.1)";
  EXPECT_EQ(price(job_text(model, {option("vanilla", 100)})).trades[0].doubtful, 1);
}

TEST(DoubtfulPrices, AreMarkedWhereTheRunHasTooFewJumps) {
  const std::string put = R"(type = "vanilla", asset = "A", option = "put", strike = 30)";
  for (const auto& [intensity, doubtful] : {std::pair{1e-6, 1}, {0.1, 0}, {0.0, 0}}) {
    const std::string model =
        fmt::format(R"(model = "merton", vol = 0.5, jump_intensity = {}, jump_mean = -3, jump_vol = 0.1)", intensity);
    for (const std::size_t trades : {1, 33})
      EXPECT_EQ(price(job_text(model, std::vector(trades, put))).trades[0].doubtful, doubtful) << model << trades;
  }
}

TEST(DoubtfulPrices, AreMarkedWhereEveryPairHasCancelled) {
  const std::string at_median = option("digital", 100 * std::exp(-0.02) + 1e-6);
  const Settings pairs = simulation({"antithetic=true"});
  for (const std::size_t trades : {1, 33})
    EXPECT_EQ(price(job_text(kLognormal, std::vector(trades, at_median)), pairs).trades[0].doubtful, 1) << trades;
  for (const std::string& sound : {option("digital", 110), script("log(spot)"), script("1")})
    EXPECT_EQ(price(job_text(kLognormal, {sound}), pairs).trades[0].doubtful, 0) << sound;
}

TEST(DoubtfulPrices, AreFoundAmongTheScriptsOfABookAndReachItsTotals) {
  std::vector<std::string> trades(33, option("vanilla", 100, R"(, netting_set = "sound")"));
  trades[1] = script("max(spot - 100, 0)");
  trades[2] = option("vanilla", 1000, R"(, netting_set = "sound", quantity = 0.1)");
  const Settings unshifted = simulation({"importance_sampling=false"});
  const Results sound = price(job_text(kLognormal, trades), unshifted);
  EXPECT_EQ(sound.trades[1].doubtful, 0);
  EXPECT_EQ(sound.trades[2].doubtful, 1);
  EXPECT_EQ(sound.checks.portfolio_doubtful, 0) << "the far call is too small to matter";

  trades[1] = script("max(spot - 100, 0) + (if spot > 300 then 1e8 else 0)") + R"(, netting_set = "wild")";
  const Results wild = price(job_text(kLognormal, trades), unshifted);
  EXPECT_EQ(wild.trades[1].doubtful, 1);
  EXPECT_EQ(wild.checks.portfolio_doubtful, 1);
  EXPECT_EQ(wild.netting_sets[0].doubtful, 0);
  EXPECT_EQ(wild.netting_sets[1].doubtful, 1);

  EXPECT_EQ(price(job_text(kWild, std::vector(33, option("vanilla", 100))), unshifted).checks.portfolio_doubtful, 1);

  const Results shifted = price(job_text(kLognormal, trades));
  EXPECT_TRUE(agrees(shifted.netting_sets[1].value, black_call(100, 100, 0.04) + 1e8 * digital_call(300)));
  EXPECT_EQ(shifted.checks.portfolio_doubtful, 0);
}

}  // namespace
}  // namespace pathfold::test
