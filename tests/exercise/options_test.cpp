// Bermudan and American options against a tree, published values, and what must hold without any simulation.
#include "tests/exercise/options.hpp"

#include <gmock/gmock.h>

#include <array>
#include <random>

#include "cuda/emitter.hpp"
#include "engine/exercise_dual.hpp"
#include "engine/exercise_paths.hpp"

namespace pathfold::test {
namespace {

const std::string kAmerican = "exercise = 'american'";

TEST_P(Exercise, RandomOptionsAgreeWithATree) {
  std::mt19937_64 random(4);
  const auto between = [&](double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(random() >> 11), -53);
  };
  for (int i = 0; i < 8; ++i) {
    const Option option{i % 3 == 0 ? 1.0 : -1.0, between(80, 120), 100, between(0.1, 1.5), between(-0.02, 0.1),
                        between(0, 0.1),         between(0.1, 0.6)};
    const int dates = std::array{0, 2, 0, 5, 0, 12, 0, 24}[i];
    const std::string job = option.job(dates == 0 ? kAmerican : fmt::format("exercise = {}", dates));
    const double expected = tree_price(option, dates);
    EXPECT_TRUE(agrees(priced(job, {i < 4 ? "simulation.precision=double" : "simulation.precision=single"}).price,
                       expected, 1e-3 * expected))
        << job;
  }
}

// Most paths in the money are then about indifferent, and the few others must still hold the fit in place.
TEST_P(Exercise, ARateNearZeroOrAWideSpreadDoesNotUpsetTheRule) {
  const Option flat{.spot = 100, .strike = 105, .rate = 0.001, .vol = 0.4};
  const Option lasting{.spot = 100, .strike = 100, .maturity = 30, .rate = 0.02, .yield = 0.02, .vol = 0.6};
  const Option wild{.spot = 100, .strike = 100, .maturity = 10, .rate = 0.02, .vol = 1.5};
  for (const Option& option : {flat, lasting, wild}) {
    const double expected = tree_price(option, 50);
    for (const char* seed : {"simulation.seed=1", "simulation.seed=4"}) {
      EXPECT_TRUE(agrees(priced(option.job("exercise = 50"), {seed}).price, expected, 1e-3 * expected))
          << option.vol << ' ' << seed;
    }
  }
}

TEST_P(Exercise, TwoRightsOnOneDateAgreeWithATree) {
  const Option market{.spot = 100, .rate = 0, .yield = 0.03, .vol = 0.7};
  const double expected = tree_value(market, [](int step, double spot, double held) {
    if (step == 0 || step % (kTreeSteps / 12) != 0) return held;
    return 0.5 + std::max(spot, std::min(std::max(spot, 115.0), step == kTreeSteps ? 100 : held));
  });
  const std::string convertible =
      market.script("schedules = {months = 12}",
                    "on months { pay 0.5\n exercise spot\n exercise max(spot, 115) by issuer }\n"
                    "on maturity { pay max(spot, 100) }");
  for (const char* precision : {"simulation.precision=double", "simulation.precision=single"}) {
    for (const char* seed : {"simulation.seed=1", "simulation.seed=2", "simulation.seed=4"})
      EXPECT_TRUE(agrees(priced(convertible, {precision, seed}).price, expected, 1e-3 * expected)) << precision << seed;
  }
}

// Exercise on the dates alone would be 2% low here.
TEST_P(Exercise, AmericanMeansContinuous) {
  const Option option{.spot = 40, .maturity = 2, .rate = 0.2, .vol = 0.1};
  constexpr double kPerpetual = 40.0 / 41 * 0.3724306236978047;  // K / (1 + g) (g / (1 + g))^g with g = 2 r / vol^2
  EXPECT_TRUE(agrees(priced(option.job(kAmerican), {"simulation.paths=1e6"}).price, kPerpetual, 1e-3 * kPerpetual));
}

TEST_P(Exercise, StartsAtExerciseFrom) {
  const Option option;
  EXPECT_TRUE(agrees(priced(option.job(kAmerican + "\nexercise_from = 0.5")).price, tree_price(option, 0, 600), 2e-3));
  EXPECT_EQ(priced(option.job("exercise = 4\nexercise_from = 0.5")).price.mean,
            priced(option.job("exercise = [0.5, 0.75]")).price.mean);
  EXPECT_EQ(priced(option.job(kAmerican + "\nexercise_from = 1")).price.mean, priced(option.job("")).price.mean);
}

TEST_P(Exercise, OnlyAnAmericanIsExercisedToday) {
  const Option deep{.spot = 10};
  const Estimate now = priced(deep.job(kAmerican, "history = {times = [0], values = [11]}")).price;
  EXPECT_EQ(now.mean, 30);
  EXPECT_EQ(now.std_error, 0);
  EXPECT_TRUE(agrees(priced(deep.job("exercise = [0, 0.5, 1]")).price, 40 * std::exp(-0.03) - 10));
  EXPECT_NEAR(priced(deep.job(kAmerican + "\npayment = 1.5")).price.mean, 30 * std::exp(-0.03), 1e-12);
}

// A dividend that takes nearly everything leaves a European call that ends just before it, even at maturity.
TEST_P(Exercise, ACallIsExercisedJustBeforeADividend) {
  for (const double time : {0.3, 1.0}) {
    const Option call{.sign = 1, .spot = 40};
    const Option until_then{.sign = 1, .spot = 40, .maturity = time};
    const std::string dividend = fmt::format("dividends = {{times = [{}], amounts = [25]}}", time);
    EXPECT_TRUE(agrees(priced(call.job(kAmerican, dividend)).price, tree_price(until_then, 1), 2e-3)) << time;
  }
}

TEST_P(Exercise, NoPathInTheMoneyGivesNothing) {
  const TradeResult result = priced(Option{.strike = 1}.job("exercise = 4"));
  EXPECT_NEAR(result.price.mean, 0, 1e-50);
  for (const RuleEntry& entry : result.exercise_rule) EXPECT_TRUE(std::isfinite(entry.value)) << entry.name;
}

TEST_P(Exercise, WithoutVolatilityTheBestDateIsFound) {
  // The discounted payoff 40 exp(-r t) - 30 exp(-q t) peaks inside the option's life.
  const Option option{.spot = 30, .maturity = 10, .rate = 0.05, .yield = 0.1, .vol = 0};
  const double best = std::log(1.5) / 0.05;
  for (const std::string precision : {"double", "single"}) {
    const std::vector<std::string> settings{"simulation.paths=4", "simulation.precision=" + precision};
    EXPECT_NEAR(priced(option.job(kAmerican + "\ntraining_paths = 1024"), settings).price.mean,
                40 * std::exp(-0.05 * best) - 30 * std::exp(-0.1 * best), 2e-4);
    EXPECT_NEAR(priced(option.job("exercise = 5"), settings).price.mean, 40 * std::exp(-0.4) - 30 * std::exp(-0.8),
                2e-5);
  }
}

TEST_P(Exercise, ShortAndPastMaturitiesAreValid) {
  for (const std::string& keys : {kAmerican, std::string("exercise = 1")}) {
    for (const double maturity : {0.0, 1e-8, 1e-6}) {
      EXPECT_TRUE(agrees(priced(Option{.maturity = maturity}.job(keys)).price, 4, 1e-5)) << maturity;
    }
  }
  EXPECT_EQ(priced(Option{.maturity = -1}.job(kAmerican)).price.mean, 0);
}

TEST_P(Exercise, ASeasonedOptionNeedsNoHistory) {
  const Option option;
  EXPECT_EQ(priced(option.job("exercise = [-0.5, 0.5, 1]")).price.mean, priced(option.job("exercise = 2")).price.mean);
}

TEST_P(Exercise, CashFlowsAddUpToThePrice) {
  const TradeResult result = priced(Option().job(kAmerican), {"simulation.cash_flows=true", "simulation.paths=4096"});
  double total = 0;
  for (const CashFlow& flow : result.cash_flows) total += flow.amount * flow.discount_factor;
  EXPECT_NEAR(total, result.price.mean, 1e-10);
}

// Each model is set to be Black-Scholes in disguise.
TEST_P(Exercise, WorksUnderEveryModel) {
  const Option option;
  const double expected = tree_price(option, 6);
  for (const std::string model : {
           "model = 'heston'\nv0 = 0.04\nkappa = 1\ntheta = 0.04\nxi = 0.001\nrho = 0",
           "model = 'merton'\nvol = 0.2\njump_intensity = 1\njump_mean = 0\njump_vol = 0.001",
           "model = 'sabr'\nalpha = 0.2\nbeta = 1\nrho = 0\nnu = 0.001",
           "model = 'local_vol'\nsurface = {times = [1], strikes = [20, 40, 60], vols = [[0.2, 0.2, 0.2]]}",
           "model = 'custom'\nstate.S = {drift = 'rate * S', diffusion = '0.2 * S', scheme = 'log_euler'}",
       }) {
    const std::string job = "[simulation]\npaths = 65536\nsteps_per_year = 12\n[market]\nrate = 0.06\n" +
                            ("[asset.A]\nspot = 36\n" + model) + "\n" + option.trade("exercise = 6");
    EXPECT_TRUE(agrees(priced(job).price, expected, 2e-3)) << model;
  }
}

std::string job_on_two_assets(const std::string& correlation, const std::string& trade) {
  const std::string asset = "model = 'black_scholes'\nspot = 100\nvol = 0.2\ndividend_yield = 0.1\n";
  return "[simulation]\npaths = 262144\n[market]\nrate = 0.05\ncorrelation = " + correlation + "\n[asset.A]\n" + asset +
         "[asset.B]\n" + asset + "[[trade]]\nid = 't'\nassets = ['A', 'B']\noption = 'call'\nmaturity = 3\n" + trade;
}

TEST_P(Exercise, AssetsThatMoveAsOneActAsOne) {
  const double expected = tree_price({1, 100, 100, 3, 0.05, 0.1, 0.2}, 6);
  for (const std::string type : {"'best_of'", "'worst_of'", "'basket'\nweights = [0.25, 0.75]"}) {
    const std::string job = job_on_two_assets("1", "strike = 100\nexercise = 6\ntype = " + type);
    EXPECT_TRUE(agrees(priced(job).price, expected, 5e-3)) << type;
  }
}

// Exercise on the dates alone would be over 1% low. The value is from finite differences.
TEST_P(Exercise, AnAmericanCallOnTheLowestSpotIsContinuousToo) {
  const std::string job = job_on_two_assets("0.3", "strike = 100\nexercise = 'american'\ntype = 'worst_of'");
  const Estimate found =
      priced(job, {"asset.A.dividend_yield=0", "asset.B.dividend_yield=0", "trade.t.maturity=1"}).price;
  EXPECT_TRUE(agrees(found, 5.2774, 0, 3));
}

// In units of the second asset, it is a call on their ratio, with that asset's yield for a rate.
TEST_P(Exercise, AnExchangeOptionIsAVanillaOnTheRatio) {
  const std::string job = job_on_two_assets("0.5", "strike = 0\nexercise = 6\ntype = 'basket'\nweights = [1, -1]");
  EXPECT_TRUE(agrees(priced(job).price, tree_price({1, 100, 100, 3, 0.1, 0.1, 0.2}, 6), 1e-2));
}

// Andersen and Broadie's call on the higher of two assets.
TEST_P(Exercise, TheDualBoundClosesInOnAPublishedPrice) {
  const TradeResult result =
      priced(job_on_two_assets("0", "strike = 100\nexercise = 9\ntype = 'best_of'\ndual_bound = {paths = 300}"));
  EXPECT_TRUE(agrees(result.price, 13.902));
  const Estimate gap = output_named(result, "duality_gap");
  EXPECT_GT(gap.mean, 0);
  EXPECT_LT(gap.mean, 0.003 * 13.902);
  const Estimate upper = output_named(result, "upper_bound");
  EXPECT_EQ(upper.mean, result.price.mean + gap.mean);
  EXPECT_GT(upper.std_error, result.price.std_error);
}

TEST_P(Exercise, TheDualBoundShowsWhatAPoorRuleLoses) {
  const Option option;
  Job job = job_of(option.job("exercise = 4\ndual_bound = {paths = 1000}"));
  job.trades[0].contract.exercise.policy = {{}};  // never exercises
  Solo solo;
  const double loss = tree_price(option, 4) - tree_price(option, 1);
  const Estimate gap = duality_gap(job, this_backend(), solo);
  EXPECT_GT(gap.mean, loss - 4 * gap.std_error);
  EXPECT_LT(gap.mean, 1.3 * loss);
}

TEST_P(Exercise, ARuleDependsOnNeitherOtherTradesNorPaths) {
  const Option option;
  const Option other{.sign = 1, .maturity = 0.77};
  const TradeResult alone = priced(option.job("exercise = 5"));
  const TradeResult in_company =
      priced(option.job("exercise = 5") + other.trade("exercise = 3", "other"), {"simulation.paths=100"});
  ASSERT_EQ(alone.exercise_rule.size(), 4 * 11);
  EXPECT_TRUE(
      std::ranges::equal(alone.exercise_rule, in_company.exercise_rule, {}, &RuleEntry::value, &RuleEntry::value));
}

TEST_P(Exercise, ARowOfABookEqualsItsOwnRun) {
  const std::string csv =
      "id,type,option,strike,maturity,exercise,spot\n"
      "a,vanilla,put,40,1,4,\nb,vanilla,put,40,1,,\nc,vanilla,put,40,0.25,american,38\n";
  const Results book = price(
      read_job({"job.toml", Option().job("exercise = 3") + "[book]\nfile = 'book.csv'\n", {}, {{"book.csv", csv}}}),
      this_backend());
  const std::array jobs{Option().job("exercise = 3"), Option().job("exercise = 4"), Option().job(""),
                        Option{.spot = 38, .maturity = 0.25}.job(kAmerican)};
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    EXPECT_NEAR(book.trades.at(i).price.mean, priced(jobs[i]).price.mean, 1e-9) << i;
  }
}

TEST_P(Exercise, TooManyTrainingStatesAreRefused) {
  EXPECT_THAT([] { priced(Option().job("exercise = 1000\ntraining_paths = 1e7")); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("training_paths")));
}

TEST(ExerciseKernels, OneTrainsEveryOptionOfAStructure) {
  const auto source_of = [](const Option& option) {
    const Job job = job_of(option.job(kAmerican));
    const TimeGrid grid = make_time_grid(job);
    return emit_recording_kernel(trace_training(job, grid, trace_pilot(job, grid), {}).kernel, Precision::single, 4096);
  };
  EXPECT_EQ(source_of({}), source_of({.sign = 1, .spot = 50, .maturity = 0.37, .yield = 0.02}));
}

PATHFOLD_ON_EACH_BACKEND(Exercise);

}  // namespace
}  // namespace pathfold::test
