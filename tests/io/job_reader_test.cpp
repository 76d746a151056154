#include "io/job_reader.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <random>

#include "core/files.hpp"

namespace pathfold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kTwoAssetJob = R"([simulation]
paths = 1e8
[market]
rate = 0.05
[asset.SPX]
model = "black_scholes"
spot = 100
vol = 0.2
[asset."BRK.B"]
model = "black_scholes"
spot = 50
vol = 0.3
[[trade]]
id = "call"
type = "vanilla"
asset = "SPX"
option = "call"
strike = 100
maturity = 1
[[trade]]
id = 7
type = "asian"
asset = "BRK.B"
option = "put"
strike = 50
maturity = 2
fixings = [1, 2]
quantity = -3
)";

const std::string kBasketTrade = R"([[trade]]
id = "basket"
type = "basket"
assets = ["SPX", "BRK.B"]
weights = [1, 1]
option = "call"
strike = 150
maturity = 1
)";

Job job_with(std::vector<std::string> settings, const std::string& text = kTwoAssetJob) {
  return read_job({"job.toml", text, std::move(settings)});
}

std::vector<std::string> job_problems(std::vector<std::string> settings, const std::string& text = kTwoAssetJob) {
  std::vector<std::string> lines;
  try {
    job_with(std::move(settings), text);
  } catch (const InputError& error) {
    for (const Problem& problem : error.problems()) lines.push_back(describe(problem));
  }
  return lines;
}

std::string edited_job(const std::string& from, const std::string& to, std::string text = kTwoAssetJob) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(JobReader, ReadsAssetsAndTradesInTheOrderOfTheFile) {
  const Job job = job_with({});
  EXPECT_EQ(job.simulation.paths, 100'000'000U);
  EXPECT_EQ(job.simulation.precision, Precision::double_);
  EXPECT_DOUBLE_EQ(job.rate.integral(2), 0.1);
  ASSERT_EQ(job.assets.size(), 2U);
  EXPECT_EQ(job.assets[1].underlying.name, "BRK.B");
  EXPECT_EQ(job.correlation.size(), 2U);
  ASSERT_EQ(job.trades.size(), 2U);
  EXPECT_EQ(job.trades[1].id, "7");
  EXPECT_EQ(job.trades[1].quantity, -3);
  EXPECT_THAT(job.trades[1].contract.assets, ElementsAre(1));
  EXPECT_EQ(job.trades[1].place, (Place{"job.toml", 20, 1, "trade[2]"}));
}

TEST(JobReader, ReadsAFileAsWindowsSavesIt) {
  std::string text = "\xef\xbb\xbf";
  for (const char letter : kTwoAssetJob) text += letter == '\n' ? "\t\r\n" : std::string(1, letter);
  EXPECT_EQ(job_with({}, text).trades[1].quantity, -3);
}

TEST(JobReader, TakesEverySeed) {
  for (const std::string seed : {"18446744073709551615", "0xffffffffffffffff", "-1"}) {
    EXPECT_EQ(job_with({"simulation.seed=" + seed}).simulation.seed, ~u64{0});
  }
  EXPECT_EQ(job_with({"simulation.seed=9007199254740993"}).simulation.seed, 9007199254740993U);
}

TEST(JobReader, KeepsFutureDividendsAndSortsAHistory) {
  const Underlying spx = job_with({"market.valuation_date=2027-01-04", "market.day_count=ACT/360",
                                   "asset.SPX.dividends={times=[2026-12-01, 2027-01-04, 2027-02-09], amounts=[1, 2, "
                                   "3], proportional=[0, 0, 0.01]}",
                                   "asset.SPX.history={times=[2027-01-04, 2026-11-29], values=[101, 99]}"})
                             .assets[0]
                             .underlying;
  EXPECT_THAT(spx.dividends, ElementsAre(testing::FieldsAre(0.1, 3, 0.01)));
  EXPECT_THAT(spx.history, ElementsAre(testing::FieldsAre(-0.1, 99), testing::FieldsAre(0, 101)));
}

TEST(JobReader, PutsAMatrixInTheOrderOfTheAssets) {
  const Job job = job_with({"asset.C={model='black_scholes', spot=1, vol=0.1}",
                            "market.correlation={assets=['C', 'SPX', 'BRK.B'], matrix=[[1.0000000000000002, 0.1, 0.2], "
                            "[0.1, 1, 0.3], [0.2, 0.3, 1]]}"});
  EXPECT_EQ(job.correlation(0, 1), 0.3);
  EXPECT_EQ(job.correlation(2, 0), 0.1);
  EXPECT_EQ(job.correlation(2, 2), 1);
}

TEST(JobReader, NeverAssumesThatABasketIsIndependent) {
  const std::string text = kTwoAssetJob + kBasketTrade;
  EXPECT_THAT(job_problems({}, text), ElementsAre(HasSubstr("market.correlation: missing")));
  EXPECT_THAT(job_problems({"market.corelation=0.5"}, text), ElementsAre(HasSubstr("did you mean \"correlation\"")));
  EXPECT_THAT(job_problems({"market.correlation={assets=['SPX'], matrix=[[1]]}"}, text),
              ElementsAre(HasSubstr("does not list \"BRK.B\"")));
  EXPECT_TRUE(job_with({"market.correlation=0"}, text).correlation.is_identity());
}

TEST(JobReader, RefusesAnImpossibleCorrelationWithItsEigenvalue) {
  const std::string third = "asset.C={model='black_scholes', spot=1, vol=0.1}";
  EXPECT_THAT(job_problems({third, "market.correlation=-0.6"}), ElementsAre(HasSubstr("smallest eigenvalue is -0.2;")));
  EXPECT_EQ(job_with({third, "market.correlation=-0.5"}).correlation(1, 2), -0.5);
}

TEST(JobReader, AcceptsTheDefaultsOfUnsupportedFeatures) {
  EXPECT_THAT(job_problems({"simulation.sampler=philox", "simulation.antithetic=false",
                            "simulation.control_variate=false", "simulation.greeks=[]"}),
              testing::IsEmpty());
}

TEST(JobReader, EachBadSettingIsOneProblemThatNamesIt) {
  for (const auto& [setting, cause] : std::vector<std::pair<std::string, std::string>>{
           {"simulation.sampler=sobel", "\"sobol\""},
           {"simulation.antithetic=2", "true or false"},
           {"simulation.target_error={relative=2}", "1"},
           {"simulation.target_error={relativ=0.1}", "relative"},
           {"simulation.target_error=0", "above 0"},
           {"simulation.greeks=vanna", "not supported"},
           {"simulation.checkpoint_seconds=0", "checkpoint_seconds"},
           {"book.file=book.csv", "not stored"},
           {"simulation.paths=0", "whole number"},
           {"simulation.path=5", "did you mean \"paths\""},
           {"simulation.seed=18446744073709551616", "64 bits"},
           {"simulation.steps_per_year=0", "above 0"},
           {"simulation.paths", "KEY=VALUE"},
           {"simulation..paths=1", "KEY=VALUE"},
           {"simulation.paths=", "KEY=VALUE"},
           {"simulation.paths=5#0", "whole number"},
           {"market.rate.times=[1]", "set the whole value"},
           {"market.rate=[1", "not valid TOML"},
           {"market.rate=5", "write 20% as 0.2"},
           {"market.correlation=[[1]]", "which row is which asset"},
           {"market.correlation={assets=['SPX', 'BRK.B'], matrix=[[1, 0.5], [0.4, 1]]}", "symmetric"},
           {"market.correlation={assets=['SPX', 'BRK.B'], matrix=[[0.04, 0], [0, 0.09]]}", "diagonal"},
           {"market.correlation={assets=['SPX', 'BRK.B'], matrix=[[1]]}", "expected 2 by 2"},
           {"market.correlation={assets=['SPX', 'SPX'], matrix=[[1, 0], [0, 1]]}", "listed twice"},
           {"market.correlation={assets=['SPY'], matrix=[[1]]}", "did you mean \"SPX\""},
           {"asset.SPY.vol=0.3", "did you mean \"SPX\""},
           {"asset.SPX.vol=nan", "found nan"},
           {"asset.SPX.spot=0", "above 0"},
           {"asset.SPX.model=blackscholes", "did you mean \"black_scholes\""},
           {"asset.SPX.dividends={times=[1], amounts=[1, 2]}", "one for each time"},
           {"asset.SPX.dividends={times=[1], proportional=[1]}", "below 1"},
           {"asset.SPX.history={times=[0.5], values=[100]}", "after today"},
           {"trade[0].strike=1", "from 1 to 2"},
           {"trade.cal.strike=1", "did you mean \"call\""},
           {"trade.strike=1", "no trade has the id"},
           {"trade[2].id=call", "also the id of trade[1], on line 13"},
           {"trade[2].id=''", "not all blank"},
           {"trade[2].type=asain", "did you mean \"asian\""},
           {"trade[2].maturity=soon", "a time in years"},
           {"trade[2].fixings=[1, 3]", "after the maturity"}}) {
    EXPECT_THAT(job_problems({setting}),
                ElementsAre(testing::AllOf(testing::StartsWith("--set " + setting + ": "), HasSubstr(cause))));
  }
}

TEST(JobReader, TakesGreeksInAnyLetterCase) {
  EXPECT_THAT(job_with({"simulation.greeks=['Vega', 'Cross gamma']"}).simulation.greeks,
              ElementsAre("cross_gamma", "vega"));
  EXPECT_EQ(job_with({"simulation.greeks=ALL"}).simulation.greeks,
            job_with({"simulation.greeks=all"}).simulation.greeks);
}

TEST(JobReader, EachSlipInTheFileIsOneProblem) {
  for (const auto& [from, to, cause] : std::vector<std::array<std::string, 3>>{
           {"[simulation]", "[simulations]", "did you mean \"simulation\""},
           {"[market]", "[Market]", "did you mean \"market\""},
           {"model", "modle", "did you mean \"model\""},
           {"type", "typ", "did you mean \"type\""},
           {"vol ", "volatility ", "did you mean \"vol\""},
           {"maturity = 2", "maturty = 2", "did you mean \"maturity\""},
           {"id = 7", "", "trade[2].id: missing"},
           {"[asset.SPX]", "[asset]", "has no name"},
           {"rate = 0.05", "rate = 0.05\nday_count = 'act/360'", "valuation_date: missing"},
           {"rate = 0.05", "rate = {times = [2028-01-04], values = [0]}\nvaluation_dat = 2027-01-04", "did you mean"},
           {"rate = 0.05", "rate = {times = [2028-01-04], values = [0]}\nvaluation_date = '1/4/2027'", "ambiguous"}}) {
    EXPECT_THAT(job_problems({}, edited_job(from, to)), ElementsAre(HasSubstr(cause))) << to;
  }
}

TEST(JobReader, ABadRateDoesNotFaultASurface) {
  const std::string text = read_file("configs/local_vol.toml");
  EXPECT_THAT(job_problems({"market.rate=0.5"}, text), testing::Contains(HasSubstr("arbitrage")));
  EXPECT_THAT(job_problems({"market.rate=x"}, text), ElementsAre(HasSubstr("market.rate")));
}

TEST(JobReader, KeepsTheFilesBesideAJobSoThatItNeedsNoDisk) {
  const std::filesystem::path folder =
      std::filesystem::path(testing::TempDir()) / ("job " + std::to_string(::getpid()));
  std::filesystem::create_directories(folder);
  const std::string script = "on maturity { pay spot }";
  std::ofstream(folder / "forward.pf") << script;
  std::ofstream(folder / "job.toml")
      << kTwoAssetJob
      << "[[trade]]\nid = 'forward'\ntype = 'script'\nasset = 'SPX'\nmaturity = 1\nscript_file = 'forward.pf'";
  JobInput input = load_job(folder / "job.toml", {}).input;
  std::filesystem::remove_all(folder);

  EXPECT_THAT(input.files, ElementsAre(testing::Pair("forward.pf", script)));
  EXPECT_EQ(read_job(input).trades.back().type, "script");
  input.files.clear();
  EXPECT_THAT([&] { read_job(input); }, testing::ThrowsMessage<InputError>(HasSubstr("trade[3].script_file")));
}

TEST(JobReader, ListsEveryProblemInTheOrderOfTheFile) {
  const std::string text =
      edited_job("strike = 50", "strike = 'x'", edited_job("0.3", "-0.3", edited_job("0.05", "0.05\ncorrelation = 2")));
  EXPECT_THAT(job_problems({"simulation.paths=0"}, text),
              ElementsAre(HasSubstr("--set"), HasSubstr("job.toml:5:15: market.correlation"),
                          HasSubstr("job.toml:13:7: asset.BRK.B.vol"), HasSubstr("job.toml:26:10: trade[2].strike")));
}

TEST(JobReader, SettingsReachAnyKeyAndTheLastWins) {
  const Job job = job_with({"simulation.precision=single", "simulation.paths=5", " simulation.paths = 1_000 ",
                            "asset.\"BRK.B\".spot=60", "trade.call.quantity=2", "trade.7.quantity=4", "trade.1.id=a=b",
                            "trade[2].fixings[1]=0.5"});
  EXPECT_EQ(job.simulation.precision, Precision::single);
  EXPECT_EQ(job.simulation.paths, 1000U);
  EXPECT_EQ(job.assets[1].underlying.spot, 60);
  EXPECT_EQ(job.trades[0].quantity, 2);
  EXPECT_EQ(job.trades[0].id, "a=b");
  EXPECT_EQ(job.trades[1].quantity, 4);
  EXPECT_EQ(job.trades[1].contract.events.front().times.front(), 0.5);
  EXPECT_EQ(job_with({"trade.quantity=5"}, kTwoAssetJob.substr(0, kTwoAssetJob.rfind("[[trade]]"))).trades[0].quantity,
            5);
}

TEST(JobReader, AFileThatCannotBeReadIsBadInput) {
  EXPECT_THAT([] { load_job("no/such/job.toml", {}); },
              testing::ThrowsMessage<InputError>(HasSubstr("no/such/job.toml")));
  EXPECT_THAT([] { load_job("/dev/zero", {}); }, testing::ThrowsMessage<InputError>(HasSubstr("over the limit")));
}

TEST(JobReader, AnyValueAtAnyKeyIsAJobOrBadInput) {
  const std::vector<std::string> keys{"simulation",
                                      "market",
                                      "asset",
                                      "trade",
                                      "trade[1]",
                                      "asset.SPX",
                                      "market.rate",
                                      "market.correlation",
                                      "market.valuation_date",
                                      "market.holidays",
                                      "market.weekend",
                                      "asset.SPX.vol",
                                      "asset.SPX.dividends",
                                      "asset.SPX.history",
                                      "trade[2].maturity",
                                      "trade[2].fixings",
                                      "trade[2].payment_lag",
                                      "trade[2].asset",
                                      "trade[3].assets"};
  const std::vector<std::string> values{"0",
                                        "-1",
                                        "3",
                                        "199",
                                        "-200",
                                        "1e308",
                                        "nan",
                                        "x",
                                        "''",
                                        "[]",
                                        "[[]]",
                                        "[1]",
                                        "[{}]",
                                        "{}",
                                        "true",
                                        "2027-01-31",
                                        "[2027-02-01]",
                                        "daily",
                                        "{every='1Y', from=-199}",
                                        "{times=[1], values=[0.1]}",
                                        "{times=[], values=[]}",
                                        "{assets=[], matrix=[]}"};
  std::mt19937 random(6);
  int accepted = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<std::string> settings{"market.correlation=0.5", "market.valuation_date=2027-01-04"};
    for (int i = 0; i <= trial % 3; ++i)
      settings.push_back(keys[random() % keys.size()] + "=" + values[random() % values.size()]);
    ASSERT_NO_THROW(accepted += job_problems(settings, kTwoAssetJob + kBasketTrade).empty())
        << testing::PrintToString(settings);
  }
  EXPECT_GT(accepted, 20);
}

}  // namespace
}  // namespace pathfold
