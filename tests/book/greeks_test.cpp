// A book's Greeks, against formulas, against the fused kernel, and against the scatter of seeds.
#include <gmock/gmock.h>

#include "book/greek_plan.hpp"
#include "book/solo_job.hpp"
#include "greeks/jobs.hpp"
#include "support/mixed_book.hpp"

namespace pathfold::test {
namespace {

using BookGreeksTest = OnEachBackend;
PATHFOLD_ON_EACH_BACKEND(BookGreeksTest);

Job risk_book(const std::string& csv, Settings settings = {}, const std::string& market = mixed_market()) {
  settings.insert(settings.begin(), "simulation.greeks=['delta','gamma','vega','rho','theta']");
  return read_job({"job.toml", market + "[book]\nfile = 'book.csv'\n", std::move(settings), {{"book.csv", csv}}});
}

TEST_P(BookGreeksTest, RowsWithTheirOwnMarketsMatchTheFormulas) {
  const std::string csv =
      "type,option,strike,maturity,spot,vol,rate,quantity,method\n"
      "vanilla,call,100,1,110,0.3,0.02,2,\ndigital,call,100,0.5,95,0.2,0.05,-30,\n"
      "vanilla,call,100,2,100,0.25,0.01,1,binomial\n";
  const std::array<Inputs, 3> inputs{{{110, 0.3, 0.02, 1}, {95, 0.2, 0.05, 0.5}, {100, 0.25, 0.01, 2}}};
  const std::array<Formula, 3> formulas{call_value, digital_value, call_value};
  for (const char* setting : {"seed=1", "sampler=sobol", "antithetic=true", "precision=single", "control_variate=true",
                              "greek_method=bump", "greek_method=adjoint", "importance_sampling=true"}) {
    SCOPED_TRACE(setting);
    const Results results =
        price(risk_book(csv, {std::string("simulation.") + setting}, "[simulation]\npaths = 65536\n"), this_backend());
    for (std::size_t row = 0; row < inputs.size(); ++row)
      expect_greeks(results.trades[row], formulas[row], inputs[row]);
    // Each input moves by the same amount in every row.
    const auto portfolio = [&](Inputs moved) {
      double value = 0;
      for (std::size_t row = 0; row < inputs.size(); ++row) {
        Inputs own = inputs[row];
        for (double Inputs::*input : {&Inputs::spot, &Inputs::vol, &Inputs::rate, &Inputs::time})
          own.*input += moved.*input - Inputs{}.*input;
        value += results.trades[row].quantity * formulas[row](own);
      }
      return value;
    };
    expect_greeks({.greeks = results.portfolio_greeks}, portfolio);
  }
}

TEST_P(BookGreeksTest, EachRowAgreesWithItsOwnRunAndKeepsItsPrice) {
  const Job job = risk_book(mixed_book(24, "AABH", 3), {"simulation.steps_per_year=32"});
  EXPECT_FALSE(with_greeks(job, plan_book(job, 1), 1).greeks->groups.empty());
  const Results results = price(job, this_backend());
  const Results plain = price(job_without_greeks(job), this_backend());
  EXPECT_NEAR(results.portfolio.std_error, plain.portfolio.std_error, 1e-9);
  SoloJob solo(job);
  for (std::size_t row = 0; row < job.book->size(); ++row) {
    const TradeResult& found = results.trades[row];
    const TradeResult alone = price(solo.of(row)).trades[0];
    EXPECT_NEAR(found.price.mean, plain.trades[row].price.mean, 1e-9);
    ASSERT_EQ(found.greeks.size(), alone.greeks.size());
    for (std::size_t i = 0; i < alone.greeks.size(); ++i) {
      const Estimate& expected = alone.greeks[i].value;
      EXPECT_EQ(found.greeks[i].name(), alone.greeks[i].name());
      EXPECT_TRUE(agrees(found.greeks[i].value, expected.mean, 4 * expected.std_error + 1e-9))
          << row << alone.greeks[i].name();
    }
  }
}

// Two Heston rows go through a group, and the one with its own spot is a row. The first two hedge each other.
TEST_P(BookGreeksTest, ThePortfoliosErrorIsTheScatterOfSeeds) {
  const std::string csv =
      "type,asset,option,strike,maturity,quantity,spot\nvanilla,H,call,100,1,3,\nvanilla,H,call,102,1,-2,\n"
      "vanilla,H,call,101,1,-1,100\nvanilla,A,call,100,1,1,\nvanilla,A,call,103,1,-1,\n";
  constexpr int kSeeds = 24;
  std::map<std::string, std::vector<Estimate>> runs;
  double own_error = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Results results = price(risk_book(csv, {"simulation.greeks=['delta','rho']", "simulation.steps_per_year=32",
                                                  "simulation.paths=16384", "simulation.seed=" + std::to_string(seed)}),
                                  this_backend());
    for (const GreekResult& greek : results.portfolio_greeks) runs[greek.name()].push_back(greek.value);
    own_error = results.trades[3].greeks[0].value.std_error;
  }
  ASSERT_EQ(runs.size(), 3);
  EXPECT_LT(runs["delta:A"][0].std_error, 0.6 * own_error);
  for (const auto& [name, estimates] : runs) {
    double mean = 0;
    double claimed = 0;
    double scatter = 0;
    for (const Estimate& one : estimates) mean += one.mean / kSeeds;
    for (const Estimate& one : estimates) {
      claimed += one.std_error * one.std_error / kSeeds;
      scatter += (one.mean - mean) * (one.mean - mean) / (kSeeds - 1);
    }
    EXPECT_NEAR(std::sqrt(scatter / claimed), 1, 3 / std::sqrt(2.0 * kSeeds)) << name;
  }
}

TEST_P(BookGreeksTest, ARareRowsGreeksTakeItsShift) {
  const Results results = price(risk_book("type,asset,option,strike,maturity\nvanilla,A,call,300,1\n"), this_backend());
  expect_greeks(results.trades[0], [](Inputs in) { return call_at(in, 300); }, {.rate = 0.03});
  EXPECT_GT(results.portfolio_greeks.at(0).value.mean, 10 * results.portfolio_greeks.at(0).value.std_error);
}

TEST_P(BookGreeksTest, ATargetErrorWaitsForEnoughChunksToJudgeAnAdjoint) {
  const Settings loose{"simulation.paths=1e9", "simulation.target_error=1", "simulation.greek_method=adjoint"};
  const Job book = risk_book("type,asset,option,strike,maturity\nvanilla,A,call,100,1\n", loose);
  for (const Job& job : {book, SoloJob(book).of(0)}) {
    const Results results = price(job, this_backend());
    EXPECT_EQ(results.paths, 32 * kRoundPaths);
    expect_greeks(results.trades[0], call_value, {.rate = 0.03});
  }
}

TEST(BookGreekPlans, ManyEuropeansOfOneDateShareLoopsAndNeedNoGroup) {
  std::string csv = "type,asset,option,maturity,strike\n";
  for (int row = 0; row < 130; ++row) csv += "vanilla,H,call,1," + std::to_string(80 + row / 4.0) + "\n";
  const Job job = risk_book(csv, {"simulation.steps_per_year=64"});
  const BookPlan prices = plan_book(job, 1);
  const BookPlan plan = with_greeks(job, prices, 2);
  EXPECT_TRUE(plan.greeks->groups.empty());
  EXPECT_LT(plan.cost_per_path, 15 * prices.cost_per_path);
}

TEST(BookGreekPlans, ManyTablesRunAsABookAndARefusalIsNamedOnce) {
  std::string many;
  for (int i = 0; i < 40; ++i)
    many += "[[trade]]\nid = 'c" + std::to_string(i) + "'\noption = 'call'\nstrike = 100\nmaturity = 1\n" + kCall;
  const Results results = price(market_of() + many, {"simulation.paths=20000"});
  expect_greeks({.greeks = results.portfolio_greeks}, [](Inputs in) { return 40 * call_value(in); });
  try {
    price(market_of("model = 'custom'\nstate.S = {drift = 0, diffusion = 20}\n") + many, {"simulation.paths=100"});
    ADD_FAILURE();
  } catch (const InputError& error) {
    EXPECT_EQ(error.problems().size(), 1);
    EXPECT_THAT(error.what(), testing::HasSubstr("no one volatility"));
  }
}

}  // namespace
}  // namespace pathfold::test
