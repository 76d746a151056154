// Step bias, rounding, controls and rare rows of books.
#include <gmock/gmock.h>

#include "jobs.hpp"

namespace pathfold::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using BookErrors = OnEachBackend;
PATHFOLD_ON_EACH_BACKEND(BookErrors);

// With no rate. G is Euler's scheme for dS = 2 S dt + 0.05 S dW, and E for Black-Scholes.
constexpr std::string_view kBookMarket = R"(
[simulation]
paths = 65536
[market]
rate = 0
correlation = 0
[asset.A]
model = 'black_scholes'
spot = 100
vol = 0.2
[asset.G]
model = 'custom'
spot = 100
state.S = {drift = '2 * S', diffusion = '0.05 * S', scheme = 'euler'}
[asset.E]
model = 'custom'
spot = 100
state.S = {drift = '0', diffusion = '0.2 * S', scheme = 'euler'}
[asset.L]
model = 'local_vol'
spot = 100
surface = {times = [1], strikes = [80, 100, 120], vols = [[0.26, 0.2, 0.18]]}
[book]
file = 'book.csv'
)";

struct CallRow {
  std::string asset;
  double strike = 100;
  std::string type = "vanilla";
  std::string more = ",,,";  // vol, maturity, fixings and quantity
};

Results price_calls(const std::vector<CallRow>& rows, std::vector<std::string> keys, Backend& on = backend()) {
  std::string csv = "asset,strike,type,vol,maturity,fixings,quantity,option\n";
  for (const auto& [asset, strike, type, more] : rows)
    csv += fmt::format("{},{},{},{},call\n", asset, strike, type, more == ",,," ? ",1,," : more);
  for (std::string& key : keys) key.insert(0, "simulation.");
  return price(read_job({"job.toml", std::string(kBookMarket), std::move(keys), {{"book.csv", csv}}}), on);
}

// Unlike the usual form, it keeps its digits far out of the money.
double far_call(double strike, double variance = 0.04) {
  const double d = std::log(strike / 100) / std::sqrt(variance);
  const auto tail = [](double z) { return std::erfc(z / std::sqrt(2.0)) / 2; };
  return 100 * tail(d - std::sqrt(variance) / 2) - strike * tail(d + std::sqrt(variance) / 2);
}

void expect_sure(const TradeResult& trade, double truth, double most_relative_error) {
  EXPECT_TRUE(agrees(trade.price, truth)) << trade.id;
  EXPECT_LT(trade.price.std_error, most_relative_error * truth) << trade.id;
  EXPECT_EQ(trade.doubtful, 0) << trade.id;
}

TEST_P(BookErrors, EachRowHasItsStepBias) {
  std::vector<CallRow> rows{{"A"}};
  for (int i = 0; i < 40; ++i) rows.push_back({"G", 1.0 * i});
  const Results results = price_calls(rows, {"steps_per_year=64"}, this_backend());
  const double bias = 100 * (std::exp(2) - std::pow(1 + 2.0 / 64, 64));
  EXPECT_TRUE(std::isnan(results.trades[0].bias));
  for (int i = 0; i < 40; ++i) {
    EXPECT_NEAR(results.trades[i + 1].bias, bias, 3 * results.trades[i + 1].bias_error);
    EXPECT_LT(results.trades[i + 1].bias_error, 0.2 * bias);
    EXPECT_GT(results.trades[i + 1].price.high, 100 * std::exp(2) - i - 0.3 * bias);
  }
  EXPECT_NEAR(results.checks.portfolio_bias, 40 * bias, 0.4 * 40 * bias);
  EXPECT_THAT(results.warnings, testing::ElementsAre(HasSubstr("Step bias matters for trade '2' and 39 other")));
}

TEST_P(BookErrors, TheDefaultGridIsRefinedButNotForExactRows) {
  const std::vector<CallRow> rows{{"A"}, {"G", 0}, {"G", 10}};
  const Results results = price_calls(rows, {"paths=2048"}, this_backend());
  EXPECT_GT(results.checks.refinement, 2);
  const double bias = 100 * (std::exp(2) - std::pow(1 + 2 / steps_of(results), steps_of(results)));
  EXPECT_NEAR(results.trades[1].bias, bias, 0.3 * bias);
  EXPECT_TRUE(agrees(results.trades[1].price, 100 * std::exp(2) - bias));
  EXPECT_NEAR(results.trades[0].price.mean, price_calls({{"A"}}, {"paths=2048"}).trades[0].price.mean, 1e-9);
}

TEST_P(BookErrors, RowsUnderLocalVolatilityShareTheirTables) {
  std::vector<CallRow> rows;
  for (int i = 0; i < 40; ++i) rows.push_back({"L", 80.0 + i});
  const Results results = price_calls(rows, {"paths=4096"}, this_backend());
  for (const TradeResult& trade : results.trades) EXPECT_LT(trade.bias, trade.price.std_error);
}

TEST(BookBias, ALargeBookMeasuresItsLargestPositionsAndSaysSo) {
  std::vector<CallRow> rows(3000, {"E"});
  rows[1234].more = ",1,,-50";
  const Results results = price_calls(rows, {"paths=1024"});
  EXPECT_GT(results.trades[1234].bias_error, 0);
  EXPECT_TRUE(std::isnan(results.checks.portfolio_bias));
  EXPECT_THAT(results.warnings, testing::ElementsAre(HasSubstr("was not measured. A book measures")));
}

TEST(BookBias, IsNotHiddenByTheOtherRows) {
  std::vector<CallRow> rows;
  for (int i = 0; i < 200; ++i) rows.push_back({"E", 110 + 0.2 * i});
  for (const char* grid : {"seed=1", "steps_per_year=8"}) {
    const Results results = price_calls(rows, {"sampler=sobol", "paths=16384", grid});
    int covered = 0;
    double total = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      covered += static_cast<int>(covers(results.trades[i].price, far_call(rows[i].strike)));
      total += far_call(rows[i].strike);
    }
    EXPECT_GE(covered, 180) << grid;
    EXPECT_TRUE(covers(results.portfolio, total)) << grid;
  }
}

TEST_P(BookErrors, IntervalsAllowForRoundingThatIsTooNoisyToProve) {
  std::vector<CallRow> rows;
  for (int i = 0; i < 40; ++i) rows.push_back({"A", 30.1 + i});
  const Results results = price_calls(rows, {"precision=single", "control_variate=true"}, this_backend());
  int covered = 0;
  for (std::size_t i = 0; i < rows.size(); ++i)
    covered += static_cast<int>(covers(results.trades[i].price, far_call(rows[i].strike)));
  EXPECT_GE(covered, 38);
}

TEST_P(BookErrors, EachRowHasItsRounding) {
  const Results harmless = price_calls({{"A"}, {"A", 90, "asian", ",1,12,"}}, {"precision=single"}, this_backend());
  for (const TradeResult& trade : harmless.trades)
    EXPECT_THAT(trade.rounding, testing::AllOf(testing::Gt(0), testing::Lt(1e-4)));
  EXPECT_THAT(harmless.warnings, testing::IsEmpty());

  // Single precision holds this strike only to 3e-6.
  const Results fine = price_calls({{"A", 99.9999, "vanilla", "1e-8,1,,"}}, {"precision=single"}, this_backend());
  EXPECT_TRUE(covers(fine.trades[0].price, 1e-4));
  EXPECT_THAT(fine.warnings, Contains(HasSubstr("Rounding matters")));
}

// The first book is piloted, and the second is too large for that.
TEST_P(BookErrors, FarRowsGetTrueRelativeErrors) {
  for (const std::size_t size : {5, 5000}) {
    for (const std::string keys : {"precision=double", "precision=single", "antithetic=true"}) {
      SCOPED_TRACE(fmt::format("{} rows, {}", size, keys));
      std::vector<CallRow> rows(size, {"A", 100, "vanilla", ",1,,0"});
      rows[1] = {"A", 400};
      rows[2] = {"A", 30000};
      rows[3] = {"A", 100, "vanilla", "1,30,,0"};
      rows[4] = {"A", 400, "asian", ",1,1,"};
      const Results results = price_calls(rows, {keys, "paths=16384"}, this_backend());
      expect_sure(results.trades[1], far_call(400), 0.03);
      expect_sure(results.trades[2], far_call(30000), 0.1);
      expect_sure(results.trades[3], far_call(100, 30), 0.01);
      expect_sure(results.trades[4], far_call(400), 0.03);
      EXPECT_TRUE(agrees(results.portfolio, 2 * far_call(400)));
      EXPECT_LT(results.portfolio.std_error, 0.06 * far_call(400));
      EXPECT_EQ(results.checks.portfolio_doubtful, 0);
    }
  }
}

TEST(RareRows, ScannedIntervalsCoverTheirPrices) {
  int covered = 0;
  for (int seed = 0; seed < 400; ++seed) {
    const double strike = 170 * std::pow(1.015, seed);
    const Results results = price_calls({{"A", strike}}, {"paths=4096", fmt::format("seed={}", seed)});
    covered += static_cast<int>(covers(results.trades[0].price, far_call(strike)));
  }
  EXPECT_THAT(covered, testing::AllOf(testing::Ge(368), testing::Le(392)));
}

TEST(RareRows, HaveTheirStepBiasMeasuredUnderTheShift) {
  for (const std::size_t size : {1, 4100}) {
    std::vector<CallRow> rows(size, {"A"});
    rows[0] = {"E", 300};
    const TradeResult far = price_calls(rows, {"steps_per_year=128", "paths=16384"}).trades[0];
    EXPECT_NEAR(far.price.mean + far.bias, far_call(300), 3 * std::hypot(far.bias_error, far.price.std_error)) << size;
    EXPECT_GT(far.bias, 3 * far.bias_error) << size;
  }
}

// Each doubtful row has advice, and following it leaves none.
TEST(RareRows, AreSettledByFollowingTheAdvice) {
  const std::string toml = job_text(kHeston, kCall) + "[book]\nfile = 'book.csv'";
  const std::string csv =
      "type,option,strike,maturity,monitoring\nlookback,call,130,0.05,26\nlookback,call,4000,0.05,4\n"
      "lookback,call,160,0.25,continuous\n";
  const auto run = [&](const std::string& paths) {
    return price(read_job({"job.toml", toml, {"simulation.paths=" + paths}, {{"book.csv", csv}}}));
  };
  const Results first = run("2048");
  ASSERT_THAT(first.trades, Contains(testing::Field(&TradeResult::doubtful, 1)));
  constexpr std::string_view kAdvice = "Raise `paths` to ";
  const std::string& warning = first.warnings.at(0);
  ASSERT_THAT(warning, HasSubstr(kAdvice));
  const Results second = run(std::to_string(std::stoull(warning.substr(warning.find(kAdvice) + kAdvice.size()))));
  EXPECT_THAT(second.trades, testing::Each(testing::Field(&TradeResult::doubtful, 0)));
}

TEST(RareRows, DoNotKeepABookFromARelativeTarget) {
  const Results results = price_calls({{"A"}, {"A", 400}}, {"paths=1e9", "target_error={relative=0.01}"});
  EXPECT_EQ(results.target_met, true);
  EXPECT_LT(results.paths, 200'000);
  expect_sure(results.trades[1], far_call(400), 0.0105);
}

TEST_P(BookErrors, ControlsGiveARowWhatItGetsAlone) {
  const std::vector<CallRow> rows{{"A"}, {"A", 95, "asian", ",1,12,"}, {"E", 105}};
  const Results plain = price_calls(rows, {"steps_per_year=16"});
  const Results controlled = price_calls(rows, {"steps_per_year=16", "control_variate=true"}, this_backend());
  EXPECT_NEAR(controlled.trades[0].price.mean, far_call(100), 1e-6);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    EXPECT_TRUE(agrees(plain.trades[row].price, controlled.trades[row].price.mean)) << row;
    EXPECT_LT(controlled.trades[row].price.std_error, plain.trades[row].price.std_error / 10) << row;
  }
  EXPECT_LT(controlled.portfolio.std_error, plain.portfolio.std_error / 10);

  const std::string asian = "type = 'asian'\noption = 'call'\nstrike = 95\nmaturity = 1\nfixings = 12";
  const Results alone = price(job_text("model = 'black_scholes'\nvol = 0.2", asian),
                              {"market.rate=0", "simulation.paths=65536", "simulation.control_variate=true"});
  EXPECT_NEAR(controlled.trades[1].price.mean, alone.trades[0].price.mean, 1e-9);
}

}  // namespace
}  // namespace pathfold::test
