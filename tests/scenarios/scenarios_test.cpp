// Profits and losses against closed forms, and against the job with the shocked market written out.
#include <random>

#include "jobs.hpp"
#include "scenarios/value_at_risk.hpp"
#include "support/mixed_book.hpp"

namespace pathfold::test {
namespace {

class Scenarios : public OnEachBackend {};

std::string stress(const std::string& shifts, const std::string& name = "s") {
  return fmt::format("[[scenarios.stress]]; name = '{}'; {};", name, shifts);
}

TEST_P(Scenarios, ALadderOfSpotsAndVolsFollowsBlackScholes) {
  for (const char* settings :
       {"", "sampler = 'sobol'", "antithetic = true; precision = 'single'", "control_variate = true"}) {
    SCOPED_TRACE(settings);
    const Results results =
        StudyJob{
            .trades = option("call", "call", 100, "quantity = 3") +
                      trade("digital", "type = 'digital'; option = 'put'; strike = 90; maturity = 0.5; quantity = -40"),
            .study = "[[scenarios.ladder]]; spot = [-0.2, 0, 0.01]; vol = [0, 0.1]",
            .simulation = settings}
            .run(this_backend());
    ASSERT_EQ(results.scenarios->scenarios.size(), 6);
    for (std::size_t i = 0; i < 6; ++i) {
      const Market moved{.spot = std::array{80.0, 100.0, 101.0}[i % 3], .vol = i < 3 ? 0.2 : 0.3};
      const double call = 3 * (vanilla(moved, 1, 100, 1) - vanilla({}, 1, 100, 1));
      const double put = -40 * (digital(moved, -1, 90, 0.5) - digital({}, -1, 90, 0.5));
      EXPECT_TRUE(agrees(as_estimate(profit(results, i, 0)), call, 1e-9));
      EXPECT_TRUE(agrees(as_estimate(profit(results, i, 1)), put, 1e-9));
      EXPECT_TRUE(agrees(as_estimate(results.scenarios->scenarios[i].portfolio), call + put, 1e-9));
    }
    EXPECT_EQ(profit(results, 1).value, 0);
    EXPECT_EQ(profit(results, 1).doubtful, 0);
    // A price of its own would have an error of 0.24.
    EXPECT_LT(profit(results, 2).std_error, 0.015);
    EXPECT_EQ(results.scenarios->scenarios[3].name, "spot -20%, vol +0.1");
  }
}

TEST_P(Scenarios, HaveTheStepsThatOtherTradesGaveThePrice) {
  const Results results = price(R"(
simulation = {paths = 65536, steps_per_year = 1}
market = {rate = 0.03}
asset.A = {model = "heston", spot = 100, v0 = 0.04, kappa = 0.5, theta = 0.04, xi = 0.5, rho = -0.7}
trade = [
  {id = "out", type = "barrier", option = "call", strike = 100, maturity = 1, knock = "down_out", barrier = 90, monitoring = "continuous"},
  {id = "weekly", type = "asian", option = "call", strike = 100, maturity = 2, fixings = 104}]
scenarios.stress = [{name = "s", spot = -0.12}]
)",
                                {}, this_backend());
  const Estimate& before = results.trades[0].price;
  EXPECT_NEAR(profit(results, 0).value, -before.mean, 4 * std::hypot(before.std_error, profit(results, 0).std_error));
}

struct ModelCase {
  std::string name;
  std::string keys;
  std::string shocked_keys;  // by 0.05 and a tenth of the volatility
};

std::string surface(double factor, double shift) {
  const auto row = [&](double a, double b, double c) {
    return fmt::format("[{}, {}, {}]", a * factor + shift, b * factor + shift, c * factor + shift);
  };
  return fmt::format("surface = {{times = [0.5, 1], strikes = [80, 100, 120], vols = [{}, {}]}}", row(0.26, 0.22, 0.2),
                     row(0.25, 0.22, 0.205));
}

TEST_P(Scenarios, EachModelEqualsItsJobWithTheShockedMarket) {
  const std::string jumps = "; jump_intensity = 0.5; jump_mean = -0.1; jump_vol = 0.1";
  const std::string heston = "v0 = 0.0729; kappa = 1.5; theta = 0.1444; xi = 0.4; rho = -0.6";
  const std::string gbm = "; state.S = {drift = '(rate - dividend_yield) * S', diffusion = 'sigma * S'}";
  const std::vector<ModelCase> cases{
      {"black_scholes", "vol = {times = [0.5, 2], values = [0.3, 0.2]}",
       "vol = {times = [0.5, 2], values = [0.38, 0.27]}"},
      {"merton", "vol = 0.2" + jumps, "vol = 0.27" + jumps},
      {"heston", kHestonKeys, heston},
      {"bates", kHestonKeys + jumps, heston + jumps},
      {"sabr", "alpha = 2; beta = 0.5; rho = -0.3; nu = 0.4", "alpha = 2.7; beta = 0.5; rho = -0.3; nu = 0.4"},
      {"local_vol", surface(1, 0), surface(1.1, 0.05)},
      {"custom", "parameters = {sigma = 0.2}" + gbm, "parameters = {sigma = 0.27}" + gbm}};
  for (const auto& [model, keys, shocked_keys] : cases) {
    SCOPED_TRACE(model);
    StudyJob job{.trades = trade("asian", "type = 'asian'; option = 'put'; strike = 100; maturity = 1; fixings = 4"),
                 .study = stress("spot = -0.1; vol = 0.05; vol_relative = 0.1; rate = 0.01; dividend_yield = 0.02"),
                 .assets = fmt::format("[asset.A]; model = '{}'; spot = 100; {}", model, keys),
                 .market = "rate = {times = [0.5, 2], values = [0.02, 0.04]}",
                 .simulation = "steps_per_year = 8; importance_sampling = false",
                 .paths = 4096};
    const Results results = job.run(this_backend());
    job.study = "";
    job.assets = fmt::format("[asset.A]; model = '{}'; spot = 90; dividend_yield = 0.02; {}", model, shocked_keys);
    job.market = "rate = {times = [0.5, 2], values = [0.03, 0.05]}";
    EXPECT_NEAR(profit(results, 0).value, job.run(this_backend()).trades[0].price.mean - results.trades[0].price.mean,
                1e-7);
  }
}

TEST_P(Scenarios, CorrelationsMoveAnExchangeOptionAsMargrabeSays) {
  const auto margrabe = [](double rho) { return black_call(100, 100, 0.04 + 0.09 - 2 * rho * 0.06); };
  const Results results =
      StudyJob{.trades = trade("exchange",
                               "type = 'basket'; assets = ['A', 'B']; weights = [1, -1]; option = 'call'; strike = 0; "
                               "maturity = 1") +
                         option("call", "call", 100, "asset = 'A'"),
               .study = stress("correlation = 0.05") + stress("correlation = {'*' = 0.1, 'b:a' = -0.5}", "pair") +
                        stress("correlation = {B = 2}", "capped"),
               .assets = kTwoAssets,
               .market = "rate = 0.05; correlation = 0"}
          .run(this_backend());
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_TRUE(agrees(as_estimate(profit(results, i)), margrabe(std::array{0.05, -0.5, 1.0}[i]) - margrabe(0)));
    EXPECT_EQ(profit(results, i, 1).std_error, 0);
  }
  EXPECT_LT(profit(results, 0).std_error, results.trades[0].price.std_error / 10);
}

TEST_P(Scenarios, AShockComesAfterTodaysFixings) {
  const Results results =
      StudyJob{
          .trades =
              trade("starts", "type = 'forward_start'; option = 'call'; start = 0; maturity = 1") +
              trade("script",
                    "type = 'script'; maturity = 1; script = 'on maturity { pay max(spot - spot(today), 0) }'") +
              trade("out",
                    "type = 'barrier'; option = 'call'; strike = 100; maturity = 1; knock = 'down_out'; barrier = 85; "
                    "monitoring = 'continuous'") +
              trade("in",
                    "type = 'barrier'; option = 'call'; strike = 100; maturity = 1; knock = 'down_in'; barrier = 85; "
                    "monitoring = 'continuous'") +
              trade("expires", "type = 'vanilla'; option = 'put'; strike = 100; maturity = 0") +
              trade("seasoned", "type = 'asian'; option = 'call'; strike = 0; maturity = 1; fixings = [-0.5, 0, 1]"),
          .study = stress("spot = -0.2"),
          .assets =
              "[asset.A]; model = 'black_scholes'; spot = 100; vol = 0.2; history = {times = [-0.5], values = [95]}"}
          .run(this_backend());
  const double call = vanilla({.spot = 80}, 1, 100, 1) - vanilla({}, 1, 100, 1);
  const double knock_out = knocked_out({}, 85, [](const Market& m) { return vanilla(m, 1, 100, 1); });
  const std::array expected{call, call, -knock_out, call + knock_out, 0.0, -20.0 / 3};
  for (std::size_t i = 0; i < expected.size(); ++i)
    EXPECT_TRUE(agrees(as_estimate(profit(results, 0, i)), expected[i])) << i;
}

TEST_P(Scenarios, EarlyExerciseIsTrainedAgainAndAgreesWithTheLattice) {
  const Results results =
      StudyJob{.trades = option("simulated", "put", 100, "exercise = 12") +
                         option("lattice", "put", 100, "exercise = 12; method = 'binomial'; quantity = -1") +
                         option("european", "put", 100, "method = 'binomial'"),
               .study = stress("spot = -0.1; vol = 0.3") + stress("rate = -0.05", "no interest")}
          .run(this_backend());
  const std::array<Market, 2> moved{{{.spot = 90, .vol = 0.5}, {.rate = 0}}};
  for (std::size_t i = 0; i < 2; ++i) {
    EXPECT_TRUE(agrees(as_estimate(profit(results, i, 0)), -profit(results, i, 1).value, 0.01));
    EXPECT_NEAR(profit(results, i, 2).value, vanilla(moved[i], -1, 100, 1) - vanilla({}, -1, 100, 1), 1e-4);
    EXPECT_NEAR(results.scenarios->scenarios[i].portfolio.value,
                profit(results, i, 0).value + profit(results, i, 1).value + profit(results, i, 2).value, 1e-12);
  }
}

TEST_P(Scenarios, ABookEqualsItsShockedSelfRowByRow) {
  const auto run = [&](const std::string& study, std::vector<std::string> settings) {
    settings.insert(settings.end(),
                    {"simulation.paths=2000", "simulation.steps_per_year=12", "simulation.importance_sampling=false",
                     "asset.J.history={times=[0], values=[100]}", "asset.B.history={times=[0], values=[100]}"});
    return price(read_job({"job.toml",
                           mixed_market() + "[book]\nfile = 'book.csv'\n" + study,
                           settings,
                           {{"book.csv", mixed_book(40, "ABHJ")}}}),
                 this_backend());
  };
  const Results results =
      run("[[scenarios.ladder]]\nrate = [0.02, -0.01]\n[[scenarios.ladder]]\nasset = 'H'\ndividend_yield = 0.03\n"
          "[[scenarios.ladder]]\nasset = 'J'\nspot = -0.22\n[[scenarios.ladder]]\nasset = 'B'\nspot = 0.1",
          {});
  const std::array<std::string, 5> settings{"market.rate=0.05", "market.rate=0.02", "asset.H.dividend_yield=0.03",
                                            "asset.J.spot=78", "asset.B.spot=110"};
  for (std::size_t i = 0; i < settings.size(); ++i) {
    const Results shocked = run("", {settings[i]});
    for (std::size_t row = 0; row < results.trades.size(); ++row) {
      const TradeResult& before = results.trades[row];
      EXPECT_NEAR(profit(results, i, row).value, before.quantity * (shocked.trades[row].price.mean - before.price.mean),
                  1e-9)
          << row;
    }
    EXPECT_NEAR(results.scenarios->scenarios[i].portfolio.value, shocked.portfolio.mean - results.portfolio.mean, 1e-8);
  }
}

TEST_P(Scenarios, RowsWithTheirOwnMarketsAreFoundByName) {
  const Results results =
      StudyJob{.trades = "[book]; file = 'book.csv'",
               .study = stress("spot = {'*' = 0.1, ACME = -0.3}; vol = {A = -0.5}"),
               .files = {{"book.csv",
                          "type,option,strike,maturity,asset,spot,vol\nvanilla,call,30,1,ACME,30,0.4\n"
                          "vanilla,call,100,1,A,,0.3\n"}}}
          .run(this_backend());
  EXPECT_TRUE(agrees(as_estimate(profit(results, 0, 0)), vanilla({21, 0.4}, 1, 30, 1) - vanilla({30, 0.4}, 1, 30, 1)));
  // The volatility stops at zero.
  EXPECT_TRUE(
      agrees(as_estimate(profit(results, 0, 1)), vanilla({110, 0}, 1, 100, 1) - vanilla({100, 0.3}, 1, 100, 1)));
}

TEST_P(Scenarios, ValueAtRiskOverSeveralWavesIsThatOfTheClosedForm) {
  constexpr int kDays = 1100;
  std::mt19937 random(3);
  std::string csv = "spot:A\n";
  std::vector<double> losses;
  for (int day = 0; day < kDays; ++day) {
    const double shift = 1e-5 * (static_cast<int>(random() % 10001) - 5000);
    csv += fmt::format("{}\n", shift);
    losses.push_back(vanilla({}, 1, 100, 1) - vanilla({.spot = 100 * (1 + shift)}, 1, 100, 1));
  }
  std::ranges::sort(losses, std::greater());
  const Results results = StudyJob{
      .trades = option("call", "call", 100),
      .study = "[scenarios]; history = 'days.csv'; confidence = 0.99; paths = 8192;" + stress("spot = -0.5"),
      .files = {
          {"days.csv", csv}}}.run(this_backend());
  const TailRisk& risk = results.scenarios->portfolio_risk.at(0);
  EXPECT_TRUE(agrees(as_estimate(risk.value_at_risk, risk.value_at_risk_error), losses[11]));
  EXPECT_TRUE(agrees(as_estimate(risk.shortfall, risk.shortfall_error), std::reduce(&losses[0], &losses[11]) / 11));
  EXPECT_EQ(risk.value_at_risk, -results.scenarios->scenarios.at(risk.scenario).portfolio.value);
  EXPECT_EQ(results.scenarios->trade_risk.at(0).value_at_risk, risk.value_at_risk);
}

PATHFOLD_ON_EACH_BACKEND(Scenarios);

TEST(ScenarioErrors, CoverTheTruthAsOftenAsTheyClaim) {
  constexpr int kSeeds = 200;
  const auto value = [](const Market& m) { return vanilla(m, 1, 100, 1) - 1.5 * vanilla(m, 1, 110, 1); };
  for (const char* settings : {"", "antithetic = true"}) {
    Job job = StudyJob{.trades = option("long", "call", 100) + option("short", "call", 110, "quantity = -1.5"),
                       .study = stress("spot = 0.03; vol = 0.02"),
                       .simulation = std::string("importance_sampling = false;") + settings,
                       .paths = 2048}
                  .job();
    double squares = 0;
    for (job.simulation.seed = 0; job.simulation.seed < kSeeds; ++job.simulation.seed) {
      const ProfitAndLoss found = price(job).scenarios->scenarios[0].portfolio;
      squares += std::pow((found.value - (value({103, 0.22}) - value({}))) / found.std_error, 2);
    }
    EXPECT_NEAR(squares / kSeeds, 1, 0.35) << settings;
  }
}

TEST(ScenarioErrors, AProfitThatNoPathShowsIsDoubtful) {
  const Results results =
      StudyJob{.trades = trade("digital", "type = 'digital'; option = 'call'; strike = 100; maturity = 1"),
               .study = stress("spot = 1e-9")}
          .run();
  EXPECT_EQ(profit(results, 0).doubtful, 1);
  EXPECT_EQ(results.scenarios->scenarios[0].portfolio.doubtful, 1);
  EXPECT_THAT(results.warnings, testing::Contains(testing::HasSubstr("trade 'digital' in scenario 's'")));
}

TEST(LocalVolScenarios, TheSmileStaysWithTheStrikesOrFollowsTheSpot) {
  StudyJob job{.trades = option("call", "call", 100),
               .study = stress("spot = 0.25"),
               .assets = "[asset.A]; model = 'local_vol'; spot = 100;" + surface(1, 0)};
  const auto gain_at = [](double vol) { return vanilla({125, vol}, 1, 100, 1) - vanilla({100, 0.22}, 1, 100, 1); };
  EXPECT_TRUE(agrees(as_estimate(profit(job.run(), 0)), gain_at(0.22), 0.02));
  job.study = "[scenarios]; smile = 'sticky_moneyness';" + job.study;
  EXPECT_TRUE(agrees(as_estimate(profit(job.run(), 0)), gain_at(0.25), 0.02));
}

TEST(TailRisk, MinimisesRockafellarAndUryasevsFunction) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<ProfitAndLoss> outcomes(1 + random() % 200);
    for (ProfitAndLoss& outcome : outcomes) outcome = {static_cast<double>(random() % 50) - 25, 0.5};
    const int percent = 1 + static_cast<int>(random() % 99);
    const auto count = static_cast<int>(outcomes.size());
    double shortfall = HUGE_VAL;
    double value_at_risk = HUGE_VAL;
    for (const ProfitAndLoss& edge : outcomes) {
      double excess = 0;
      int within = 0;
      for (const ProfitAndLoss& outcome : outcomes) {
        excess += std::max(edge.value - outcome.value, 0.0);
        within += outcome.value >= edge.value ? 1 : 0;
      }
      shortfall = std::min(shortfall, excess * 100 / (count * (100 - percent)) - edge.value);
      if (100 * within >= percent * count) value_at_risk = std::min(value_at_risk, -edge.value);
    }
    const TailRisk risk = tail_risk(outcomes, percent / 100.0);
    EXPECT_EQ(risk.value_at_risk, value_at_risk);
    EXPECT_NEAR(risk.shortfall, shortfall, 1e-10);
    EXPECT_NEAR(risk.shortfall_error, 0.5, 1e-12);
  }
}

}  // namespace
}  // namespace pathfold::test
