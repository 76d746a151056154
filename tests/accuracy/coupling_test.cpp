// A coupled program has the mean of two separate runs, and far less variance.
#include <gtest/gtest.h>

#include "accuracy/ladder.hpp"
#include "jobs.hpp"

namespace pathfold::test {
namespace {

struct CoupledCase {
  std::string name;
  std::string job;
  double largest_spread = 0;  // of the difference, over that of the price
};

class Coupling : public testing::TestWithParam<CoupledCase> {};

TEST_P(Coupling, HasTheMeanOfSeparateRunsAndLessVariance) {
  Solo solo;
  const Machine machine(backend(), solo);
  Ladder ladder(job_of(GetParam().job, {"simulation.steps_per_year=1", "market.correlation=0.4"}), 1, 1, machine);
  RankReport work;
  const auto price_on = [&](Level* level) {
    level->extend_to(2e5, backend(), machine, work);
    return level->of(0);
  };
  // One coarse step has no loop, and two have.
  for (const int grid : {0, 1}) {
    const Estimate coarse = price_on(ladder.plain(grid));
    const Estimate fine = price_on(ladder.plain(grid + 1));
    EXPECT_TRUE(
        agrees(price_on(ladder.rung(grid)), fine.mean - coarse.mean, 4 * std::hypot(fine.std_error, coarse.std_error)));
  }
  EXPECT_LT(price_on(ladder.rung(4)).std_dev, GetParam().largest_spread * ladder.plain(0)->of(0).std_dev);
}

const std::string kWatch = "option = 'call'\nmaturity = 1\nmonitoring = 'continuous'\n";

INSTANTIATE_TEST_SUITE_P(
    Of, Coupling,
    testing::Values(
        CoupledCase{"Euler", kEulerBlackScholes, 0.05},
        CoupledCase{"HestonBarrier",
                    job_text(kHeston, kWatch + "type = 'barrier'\nknock = 'down_out'\nbarrier = 90\nstrike = 100"),
                    0.35},
        CoupledCase{"HestonLookback", job_text(kHeston, kWatch + "type = 'lookback'"), 0.3},
        CoupledCase{"JumpsAndTheirSizes", job_text(kMerton, kCall), 0.25},
        CoupledCase{"SabrAsianWithDividend",
                    job_text("model = 'sabr'\nalpha = 2\nbeta = 0.5\nrho = -0.5\nnu = 0.5\n"
                             "dividends = { times = [0.4], amounts = [3] }",
                             "type = 'asian'\noption = 'put'\nstrike = 100\nmaturity = 1\nfixings = 3"),
                    0.1},
        CoupledCase{"BasketOfTwoModels",
                    job_text(kHeston + "\n[asset.B]\nspot = 90\n" + kHeston + "\n[asset.C]\nspot = 90\n" + kMerton,
                             "type = 'basket'\noption = 'call'\nstrike = 90\nmaturity = 1\nassets = ['C', 'A', 'B']\n"
                             "weights = [0.3, 0.3, 0.4]"),
                    0.3}),
    [](const auto& one) { return one.param.name; });

TEST(CouplingOfAnExactModel, LeavesNoDifference) {
  Solo solo;
  const Machine machine(backend(), solo);
  const std::string asian = "type = 'asian'\noption = 'call'\nstrike = 100\nmaturity = 1\nfixings = [0.1, 0.5, 1]";
  Ladder ladder(job_of(job_text("model = 'black_scholes'\nvol = 0.3", asian)), 1, 1, machine);
  RankReport work;
  ladder.rung(1)->extend_to(1000, backend(), machine, work);
  EXPECT_NEAR(ladder.rung(1)->of(0).mean, 0, 1e-12);
  EXPECT_LT(ladder.rung(1)->of(0).std_dev, 1e-12);
}

TEST(FitOfBias, RecoversAPowerLaw) {
  for (const double order : {0.5, 1.0, 2.0}) {
    const auto bias = [&](double step) { return -3 * std::pow(step, order); };
    std::vector<Halving> halvings;
    for (const double step : {0.8, 0.4, 0.2}) halvings.push_back({step, {bias(step) - bias(step / 2), 1e-6}});
    const BiasFit fit = fit_bias(halvings, 0.1);
    EXPECT_NEAR(fit.order, order, 0.25);
    EXPECT_NEAR(fit.bias.value / bias(0.1), 1, 0.65) << order;
  }
}

}  // namespace
}  // namespace pathfold::test
