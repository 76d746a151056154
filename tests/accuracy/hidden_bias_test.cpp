// Intervals where a step bias is too noisy to prove, or was not measured at all.
#include <gmock/gmock.h>

#include <numeric>

#include "accuracy/bias_fit.hpp"
#include "accuracy/expected_bias.hpp"
#include "jobs.hpp"

namespace pathfold::test {
namespace {

// Under kHeston at a rate of 3%, by Fourier inversion: strikes of 90, 100 and 110, for one year and then for two.
const std::vector<double> kHestonCalls{15.7671506, 8.8026610, 3.7491136, 19.8905734, 13.3208961, 8.0096418};

Results price_heston_calls(bool as_book, int seed, std::vector<std::string> keys) {
  std::string toml =
      fmt::format("[simulation]\nseed = {}\n[market]\nrate = 0.03\n[asset.A]\nspot = 100\n{}\n", seed, kHeston);
  std::string csv = "type,option,strike,maturity\n";
  for (std::size_t i = 0; i < kHestonCalls.size(); ++i) {
    const std::size_t strike = 90 + 10 * (i % 3);
    csv += fmt::format("vanilla,call,{},{}\n", strike, 1 + i / 3);
    if (as_book) continue;
    toml += fmt::format("[[trade]]\nid = 't{}'\ntype = 'vanilla'\noption = 'call'\nstrike = {}\nmaturity = {}\n", i,
                        strike, 1 + i / 3);
  }
  if (as_book) toml += "[book]\nfile = 'book.csv'";
  for (std::string& key : keys) key.insert(0, "simulation.");
  return price(read_job({"job.toml", toml, std::move(keys), {{"book.csv", csv}}}));
}

TEST(HiddenBias, OfACoarseGridIsInTheIntervalsOfTradesRowsAndTotals) {
  const double total = std::accumulate(kHestonCalls.begin(), kHestonCalls.end(), 0.0);
  for (const bool as_book : {false, true}) {
    int far_off = 0;
    int missed = 0;
    for (int seed = 0; seed < 6; ++seed) {
      const Results results = price_heston_calls(as_book, seed, {"paths=65536", "steps_per_year=2", "sampler=sobol"});
      for (std::size_t i = 0; i < kHestonCalls.size(); ++i) {
        far_off += static_cast<int>(!agrees(results.trades[i].price, kHestonCalls[i]));
        missed += static_cast<int>(!covers(results.trades[i].price, kHestonCalls[i]));
      }
      missed += static_cast<int>(!covers(results.portfolio, total));
      EXPECT_THAT(results.warnings, testing::Contains(testing::HasSubstr("Raise steps_per_year")));
    }
    EXPECT_GE(far_off, 10) << as_book;
    EXPECT_LE(missed, 2) << as_book;
  }
}

TEST(HiddenBias, LeavesOrdinaryIntervalsAsTheyAre) {
  int widened = 0;
  for (int seed = 0; seed < 20; ++seed) {
    const Results results = price_heston_calls(seed % 2 == 0, seed, {"paths=32768"});
    for (const Estimate& price : {results.trades[1].price, results.portfolio})
      widened += static_cast<int>(price.high - price.mean > 1.97 * price.std_error);
  }
  EXPECT_LE(widened, 2);
}

// G grows as in kEulerGrowth, and F by the same equation but a hundredth as fast. G's rows are the smallest by far.
TEST(HiddenBias, OfARowThatWasLeftOutIsThatOfItsPeers) {
  std::string toml = "[simulation]\npaths = 1024\nsteps_per_year = 64\n[market]\nrate = 0.03\ncorrelation = 0\n";
  for (const auto& [name, growth] : {std::pair{"F", 0.02}, {"G", 2.0}}) {
    toml += fmt::format(
        "[asset.{}]\nmodel = 'custom'\nspot = 100\nparameters.g = {}\n"
        "state.S = {{drift = 'g * S', diffusion = '0.05 * S', scheme = 'euler'}}\n",
        name, growth);
  }
  std::string csv = "type,option,maturity,asset,strike,quantity\n";
  constexpr int kSmallRows = 20;
  for (int i = 0; i < kSmallRows; ++i) csv += fmt::format("vanilla,call,1,G,{},1\n", i);
  for (int i = 0; i < 2000; ++i) csv += "vanilla,call,1,F,100,10\n";
  const Results results = price(read_job({"job.toml", toml + "[book]\nfile = 'book.csv'", {}, {{"book.csv", csv}}}));
  int left_out = 0;
  for (int i = 0; i < kSmallRows; ++i) {
    const double truth = kGrowthPrice - i * std::exp(-0.03);
    left_out += static_cast<int>(std::isnan(results.trades[i].bias));
    EXPECT_FALSE(agrees(results.trades[i].price, truth, 0, 10)) << i;
    EXPECT_TRUE(covers(results.trades[i].price, truth)) << i;
  }
  EXPECT_EQ(left_out, kSmallRows - 1);
  const Estimate& harmless = results.trades.back().price;
  EXPECT_LT(harmless.high - harmless.mean, 2 * harmless.std_error);
}

TEST(HiddenBias, ChangesBelowTheStepCountAsMeasured) {
  const std::vector<Halving> lawless{{1, {0, 0.001}}, {0.5, {0.4, 0.001}}, {0.25, {0.1, 0.001}}};
  EXPECT_NEAR(fit_bias(lawless, 1).bias.value, 0.5, 0.01);
}

TEST(HiddenBias, PeersRaiseWhatIsExpectedOnlyOfTheirKind) {
  const auto fit = [](double value) { return BiasFit{{.value = value, .error = 1, .expected = 0.1}}; };
  std::vector<std::optional<BiasFit>> fits{fit(5), fit(1), std::nullopt, fit(2), fit(0)};
  learn_from_peers(fits, std::vector<u64>{1, 1, 1, 2, 2});
  EXPECT_NEAR(fits[1]->bias.expected, std::sqrt(10.0), 1e-12);
  EXPECT_EQ(fits[3]->bias.expected, 0.1);
}

}  // namespace
}  // namespace pathfold::test
