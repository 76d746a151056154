// Quantiles, shortfalls, masses and histograms against closed forms.
#include <numeric>
#include <random>

#include "exec/path_counter.hpp"
#include "jobs.hpp"
#include "scenarios/histogram.hpp"
#include "support/mixed_book.hpp"

namespace pathfold::test {
namespace {

class Distributions : public OnEachBackend {};

const double kDiscount = std::exp(-0.05);

double gaussian_quantile(double level) {
  double z = 0;
  for (double step = 4; step > 1e-14; step /= 2) z += gaussian_cdf(z) < level ? step : -step;
  return z;
}

// The discounted payoff of a call for one year, in the default market with this volatility.
struct CallLaw {
  double strike = 100;
  double vol = 0.2;

  double score_of(double payoff) const {
    return (std::log((strike + payoff / kDiscount) / 100) - 0.05) / vol + vol / 2;
  }
  double quantile(double level) const {
    return kDiscount * std::max(100 * std::exp(0.05 + vol * (gaussian_quantile(level) - vol / 2)) - strike, 0.0);
  }
  double shortfall(double level) const {
    const double z = std::max(gaussian_quantile(level), score_of(0));
    const double above = 100 * gaussian_cdf(vol - z) - kDiscount * strike * gaussian_cdf(-z);
    return level > 0.5 ? above / (1 - level) : (vanilla({.vol = vol}, 1, strike, 1) - above) / level;
  }
};

const QuantileEstimate& quantile_of(const Results& results, std::size_t subject, std::size_t level) {
  return results.distribution->quantiles.at(subject * results.distribution->levels.size() + level);
}

Estimate mass_at(const Results& results, std::size_t subject, double value, double tolerance = 1e-9) {
  for (const PointMass& mass : results.distribution->masses) {
    if (std::cmp_equal(mass.subject, subject) && std::abs(mass.value - value) <= tolerance)
      return as_estimate(mass.probability, mass.std_error);
  }
  return {};
}

void expect_call_law(const Results& results, std::size_t subject, CallLaw law, double rounding = 1e-10) {
  const DistributionResults& found = *results.distribution;
  for (std::size_t i = 0; i < found.levels.size(); ++i) {
    SCOPED_TRACE(found.levels[i]);
    const QuantileEstimate& quantile = quantile_of(results, subject, i);
    EXPECT_TRUE(agrees(as_estimate(quantile.value, quantile.std_error), law.quantile(found.levels[i]), rounding, 4.5));
    EXPECT_TRUE(agrees(as_estimate(quantile.shortfall, quantile.shortfall_error), law.shortfall(found.levels[i]),
                       rounding, 4.5));
  }
}

TEST_P(Distributions, ACallHasItsMassAtZeroAndALognormalTailUnderEveryMethod) {
  for (const char* settings : {"", "sampler = 'sobol'", "precision = 'single'", "antithetic = true; sampler = 'sobol'",
                               "control_variate = true; importance_sampling = true; antithetic = true"}) {
    SCOPED_TRACE(settings);
    const Results results =
        StudyJob{
            .trades = option("call", "call", 100), .study = "[distribution]; paths = 300001", .simulation = settings}
            .run(this_backend());
    const DistributionResults& found = *results.distribution;
    expect_call_law(results, 1, {}, 1e-5);
    EXPECT_EQ(quantile_of(results, 1, 3).value, 0);
    EXPECT_EQ(quantile_of(results, 1, 3).std_error, 0);
    EXPECT_TRUE(agrees(mass_at(results, 1, 0, 0), gaussian_cdf(CallLaw().score_of(0))));
    EXPECT_TRUE(agrees(as_estimate(found.subjects[1].mean, found.subjects[1].std_error), vanilla({}, 1, 100, 1)));
    EXPECT_NEAR(found.subjects[1].std_dev, 14.72, 0.15);
    u64 counted = 0;
    const auto below = [](double edge) { return edge <= 0 ? 0 : gaussian_cdf(CallLaw().score_of(edge)); };
    for (const HistogramBin& bin : std::span(found.bins).first(found.bins_each())) {
      EXPECT_TRUE(agrees(as_estimate(bin.probability, bin.std_error), below(bin.high) - below(bin.low), 0, 5));
      counted += bin.count;
    }
    EXPECT_EQ(counted, found.paths);
  }
}

TEST_P(Distributions, AHeavyTailIsResolvedOrMarked) {
  const Results results = StudyJob{.trades = option("call", "call", 100),
                                   .study = "[distribution]; paths = 1e6; quantiles = [0.9, 0.99, 0.9999, 0.999999]",
                                   .assets = "[asset.A]; model = 'black_scholes'; spot = 100; vol = 1.5"}
                              .run(this_backend());
  const CallLaw law{.vol = 1.5};
  for (std::size_t i = 0; i < 3; ++i) {
    const QuantileEstimate& quantile = quantile_of(results, 0, i);
    EXPECT_TRUE(agrees(as_estimate(quantile.value, quantile.std_error), law.quantile(results.distribution->levels[i])));
    EXPECT_TRUE(agrees(as_estimate(quantile.shortfall, quantile.shortfall_error),
                       law.shortfall(results.distribution->levels[i])));
    EXPECT_LT(quantile.std_error, 0.06 * quantile.value);
  }
  EXPECT_EQ(quantile_of(results, 0, 3).doubtful, 1);
}

TEST_P(Distributions, ARoundedCapIsOneMass) {
  for (const char* settings : {"", "precision = 'single'"}) {
    const Results results = StudyJob{.trades = option("long", "call", 95.1, "quantity = 0.7") +
                                               option("short", "call", 105.3, "quantity = -0.7"),
                                     .study = "[distribution]; trades = false",
                                     .simulation = settings}
                                .run(this_backend());
    EXPECT_EQ(results.distribution->masses.size(), 2);
    EXPECT_TRUE(agrees(mass_at(results, 0, 0.7 * 10.2 * kDiscount, 1e-5), digital({}, 1, 105.3, 1) / kDiscount));
  }
}

// A price weights the payoff with the chance of no touch, and would have neither this mass nor this sum.
TEST_P(Distributions, BarriersAreTouchedOrNotAndAllTradesAgreeOnWhich) {
  const std::string barrier =
      "type = 'barrier'; option = 'call'; strike = 0; maturity = 1; barrier = 90; monitoring = 'continuous';";
  const Results results =
      StudyJob{.trades = trade("out", barrier + "knock = 'down_out'; netting_set = 'both'") +
                         trade("in", barrier + "knock = 'down_in'; netting_set = 'both'") +
                         option("short", "call", 0, "quantity = -1; netting_set = 'both'") +
                         trade("double",
                               "type = 'double_barrier'; option = 'call'; strike = 0; maturity = 1; lower = 80; upper "
                               "= 125; knock = 'out'; monitoring = 'continuous'"),
               .study = "[distribution]; portfolio = false; netting_sets = true; trades = ['out', 'double']"}
          .run(this_backend());
  EXPECT_EQ(mass_at(results, 0, 0).mean, 1);
  EXPECT_TRUE(agrees(mass_at(results, 1, 0), 1 - no_touch({}, 90, 1) / kDiscount));
  EXPECT_TRUE(agrees(mass_at(results, 2, 0), 1 - double_no_touch({}, 80, 125, 1) / kDiscount));
}

TEST_P(Distributions, AnAmericanPutNeverPaysLessThanNothing) {
  const Results results = StudyJob{.trades = option("put", "put", 100, "exercise = 'american'"),
                                   .study = "[distribution]; quantiles = 1e-4"}
                              .run(this_backend());
  const DistributionSubject& found = results.distribution->subjects[0];
  EXPECT_EQ(results.distribution->bins[0].count, 0);
  EXPECT_EQ(quantile_of(results, 0, 0).value, 0);
  EXPECT_TRUE(agrees(as_estimate(found.mean, found.std_error), 6.0904, 0.02));
}

// Sheppard's formula gives the chance that two correlated normals are both above their medians.
TEST_P(Distributions, TheRowsOfABookFollowOneJointPath) {
  const auto row = [](const char* set, const char* asset, double spot, double vol, double maturity, bool is_own) {
    return fmt::format("digital,call,{},{},{},{},{}\n", spot * std::exp((0.05 - vol * vol / 2) * maturity), maturity,
                       set, asset, is_own ? fmt::format("{},{}", spot, vol) : ",");
  };
  const std::string book = "type,option,strike,maturity,netting_set,asset,spot,vol\n" +
                           row("assets", "A", 100, 0.2, 1, false) + row("assets", "B", 100, 0.3, 1, false) +
                           row("dates", "A", 100, 0.2, 0.25, false) + row("dates", "A", 70, 0.5, 1, true) +
                           row("names", "Gold", 10, 0.1, 1, true) + row("names", "Zinc", 20, 0.4, 1, true);
  for (const char* settings : {"", "sampler = 'sobol'; precision = 'single'"}) {
    const Results results = StudyJob{
        .trades = "[book]; file = 'book.csv'",
        .study = "[distribution]; netting_sets = true; correlation = 0.3; trades = ['4']",
        .assets = kTwoAssets,
        .market = "rate = 0.05; correlation = -0.6",
        .simulation = settings,
        .files = {
            {"book.csv", book}}}.run(this_backend());
    const std::array correlations{-0.6, 0.5, 0.3};
    for (std::size_t i = 0; i < correlations.size(); ++i)
      EXPECT_TRUE(agrees(mass_at(results, 1 + i, 0), 0.25 + std::asin(correlations[i]) / (2 * std::numbers::pi))) << i;
    EXPECT_TRUE(agrees(mass_at(results, 4, kDiscount, 1e-6), 0.5));
  }
}

TEST_P(Distributions, ManyNamesWithOneCorrelationAllPayAsOftenAsACommonFactorSays) {
  constexpr int kNames = 20;
  std::string book = "type,option,strike,maturity,asset,spot,vol\n";
  for (int i = 0; i < kNames; ++i) book += fmt::format("digital,call,{},1,N{},100,0.2\n", 100 * std::exp(0.03), i);
  const Results results = StudyJob{
      .trades = "[book]; file = 'book.csv'",
      .study = "[distribution]; correlation = 0.5",
      .files = {
          {"book.csv", book}}}.run(this_backend());
  // At this correlation, each count of payers is as likely as any other.
  for (int payers = 0; payers <= kNames; ++payers)
    EXPECT_TRUE(agrees(mass_at(results, 0, payers * kDiscount), 1.0 / (kNames + 1), 0, 4.5)) << payers;
}

TEST_P(Distributions, ARowWithItsOwnMarketCancelsItsTwin) {
  const std::string book =
      "type,option,strike,maturity,fixings,knock,barrier,monitoring,asset,spot,quantity\n"
      "asian,call,100,1,4,,,,H,,1\nasian,call,50,1,4,,,,H,50,-2\n"
      "barrier,put,100,0.7,,up_out,110,continuous,H,,1\nbarrier,put,50,0.7,,up_out,55,continuous,H,50,-2\n"
      "lookback,call,,0.5,,,,continuous,A,,1\nlookback,call,,0.5,,,,continuous,A,25,-4\n";
  for (const char* settings : {"", "sampler = 'sobol'"}) {
    const Results results = StudyJob{
        .trades = "[book]; file = 'book.csv'",
        .study = "[distribution]; trades = ['2', '4', '6']",
        .assets =
            "[asset.A]; model = 'black_scholes'; spot = 100; vol = 0.2; [asset.H]; model = 'heston'; spot = 100;" +
            kHestonKeys,
        .market = "rate = 0.05; correlation = 0.5",
        .simulation = std::string("steps_per_year = 16;") + settings,
        .paths = 2048,
        .files = {
            {"book.csv", book}}}.run(this_backend());
    // A touch is drawn from the chance of one on a row's own path, and from the step's extreme on a stored one.
    EXPECT_NEAR(quantile_of(results, 0, 1).value, 0, 1e-9);
    EXPECT_NEAR(quantile_of(results, 0, 7).value, 0, 1e-9);
    for (std::size_t i = 1; i <= 3; ++i) EXPECT_GT(results.distribution->subjects[i].std_dev, 3);
  }
}

TEST_P(Distributions, TheMeanOfAMixedBookIsItsPrice) {
  const Results results =
      price(read_job({"job.toml",
                      mixed_market() + "[book]\nfile = 'book.csv'\n[distribution]\nnetting_sets = ['south']\n",
                      {"simulation.steps_per_year=24"},
                      {{"book.csv", mixed_book(40, "ABHJ")}}}),
            this_backend());
  const Estimate south = std::ranges::find(results.netting_sets, "south", &NettingSetResult::name)->value;
  for (std::size_t i = 0; i < 2; ++i) {
    const DistributionSubject& found = results.distribution->subjects.at(i);
    const Estimate& expected = i == 0 ? results.portfolio : south;
    EXPECT_TRUE(agrees(as_estimate(found.mean, std::hypot(found.std_error, expected.std_error)), expected.mean));
  }
}

PATHFOLD_ON_EACH_BACKEND(Distributions);

TEST(DistributionErrors, CoverTheTruthAsOftenAsTheyClaim) {
  constexpr int kSeeds = 60;
  for (const char* settings : {"", "sampler = 'sobol'"}) {
    Job job = StudyJob{.trades = option("call", "call", 100),
                       .study = "[distribution]; trades = false; paths = 16384; quantiles = [0.6, 0.99]",
                       .simulation = std::string("importance_sampling = false;") + settings,
                       .paths = 64}
                  .job();
    double of_quantiles = 0;
    double of_shortfalls = 0;
    for (job.simulation.seed = 0; job.simulation.seed < kSeeds; ++job.simulation.seed) {
      const Results results = price(job);
      for (std::size_t i = 0; i < 2; ++i) {
        const QuantileEstimate& found = quantile_of(results, 0, i);
        const double level = results.distribution->levels[i];
        of_quantiles += std::pow((found.value - CallLaw().quantile(level)) / found.std_error, 2) / (2 * kSeeds);
        of_shortfalls +=
            std::pow((found.shortfall - CallLaw().shortfall(level)) / found.shortfall_error, 2) / (2 * kSeeds);
      }
    }
    EXPECT_THAT(of_quantiles, testing::AllOf(testing::Gt(0.5), testing::Lt(1.5))) << settings;
    EXPECT_THAT(of_shortfalls, testing::AllOf(testing::Gt(0.6), testing::Lt(1.6))) << settings;
  }
}

TEST(DistributionErrors, ATailThatOnlyImportanceSamplingReachesIsMarked) {
  const Results results = StudyJob{.trades = option("far", "call", 400), .study = "[distribution]"}.run();
  EXPECT_EQ(quantile_of(results, 1, 8).doubtful, 1);
  EXPECT_THAT(results.warnings, testing::Contains(testing::HasSubstr("lacks the rare paths")));
}

// Mixtures of masses, narrow peaks and power tails at any scale, against the sorted sample itself.
TEST(Histogram, AgreesWithItsSortedSample) {
  constexpr std::size_t kValues = 1 << 14;
  std::mt19937_64 random(5);
  const auto uniform = [&] { return std::ldexp(static_cast<double>(random() >> 11) + 0.5, -53); };
  for (int round = 0; round < 24; ++round) {
    const double scale = std::pow(10.0, 16 * uniform() - 8) * (round % 2 == 0 ? 1 : -1);
    const double mass = round % 6 == 5 ? 1 : uniform();
    const auto draw = [&] {
      const double u = uniform();
      return scale * (u < mass         ? std::floor(3 * u)
                      : round % 3 == 0 ? 1000 + 1e-3 * uniform()
                                       : std::pow(uniform(), -0.6) - 1.5);
    };
    std::vector<double> values(4096);
    std::ranges::generate(values, draw);
    const Binning binning = choose_binning(values, 2 + round * 11, std::abs(scale), Precision::double_);
    const std::vector<double> densities = bin_densities(binning.edges);
    values.resize(kValues);
    std::ranges::generate(values, draw);
    std::vector<i64> words(std::size_t{kSections} * kHistogramWords);
    std::vector<std::span<const i64>> sections;
    for (std::size_t i = 0; i < kValues; ++i) {
      i64* section = &words[i % kSections * kHistogramWords];
      count_values<1>(&values[i], binning.edges.data(), densities.data(),
                      [&](int word, u32 amount) { section[word] += amount; });
      if (i < kSections) sections.emplace_back(section, kHistogramWords);
    }
    const Histogram histogram(binning, sections);
    std::stable_sort(values.begin(), values.end());
    for (const double level : {1.0 / 128, 0.25, 0.625, 127.0 / 128}) {
      SCOPED_TRACE(fmt::format("round {}, level {}", round, level));
      const QuantileEstimate found = histogram.quantile(level);
      const auto cut = values.begin() + static_cast<std::ptrdiff_t>(level * kValues);
      const double mean = level > 0.5 ? std::reduce(cut, values.end()) / ((1 - level) * kValues)
                                      : std::reduce(values.begin(), cut) / (level * kValues);
      EXPECT_TRUE(agrees(as_estimate(found.value, found.std_error), cut[-1], 0, 2));
      EXPECT_TRUE(agrees(as_estimate(found.shortfall, found.shortfall_error), mean, 1e-10 * std::abs(mean), 0.5));
    }
    for (const HistogramBin& bin : histogram.shown_bins())
      EXPECT_EQ(bin.count, std::ranges::lower_bound(values, bin.high) - std::ranges::lower_bound(values, bin.low));
  }
}

}  // namespace
}  // namespace pathfold::test
