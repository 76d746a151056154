// Files of shifts as people save them, and what is refused.
#include "jobs.hpp"
#include "scenarios/requests.hpp"

namespace pathfold::test {
namespace {

using testing::HasSubstr;

StudyJob with_history(const std::string& csv, const std::string& key = "'days.csv'") {
  return {
      .trades = option("call", "call", 100), .study = "[scenarios]; history = " + key, .files = {{"days.csv", csv}}};
}

TEST(ShiftHistory, ReadsWhatSpreadsheetsSave) {
  for (const char* csv :
       {"date,spot:A,rate,remark\nmon,-0.0125,0.001,quiet\ntue,0.5,0,\n",
        "\xEF\xBB\xBF"
        "Date;Spot: a;Rate\r\nmon;-0,0125;0,001\r\n;;\r\ntue;0,5;0\r\n",
        "Daily moves,,\n\nScenario,SPOT:A,rate,\nmon,-1.25%,0.10%,\nScenario,SPOT:A,rate,\n\"tue\", 50% ,0,\n",
        "\tspot:A\trate\nmon\t(0.0125)\t1E-03\ntue\t.5\t0"}) {
    SCOPED_TRACE(csv);
    const StudyJob job = with_history(csv);
    ASSERT_EQ(job.problems(), "");
    const ScenarioSet set = *job.job().scenarios;
    EXPECT_THAT(set.shifts, testing::Pointwise(testing::DoubleEq(), {-0.0125, 0.001, 0.5, 0.0}));
    EXPECT_EQ(set.scenarios.at(1).name, "tue");
  }
}

TEST(ShiftHistory, NamesThePlaceAndTheCauseOfAProblem) {
  for (const auto& [csv, message] : std::vector<std::pair<std::string, std::string>>{
           {"date,A\nmon,0.1\n", "has no header"},
           {"date,spot:A,volatility\nmon,0.1,0\n", "days.csv:1: volatility: unknown column"},
           {"date,spot:Z\nmon,0.1\n", "days.csv:1: spot:Z: unknown asset \"Z\""},
           {"date,spot:A,Spot:a\nmon,0.1,0\n", "two columns"},
           {"date,spot:A\n", "has no rows"},
           {"date,spot:A,rate\nmon,,0\n", "days.csv:2: spot:A: is blank"},
           {"date,spot:A\nmon,#N/A\n", "expected a number"},
           {"date,spot:A\nmon,-1.25\n", "such as -0.2 for -20%"},
           {"date,spot:A\nmon,4512.3\n", "up to 9"},
           {"date,spot:A\nmon,0,01\n", "more cells than the header"},
           {"date,spot:A\nmon,0.1\nmon,0.2\n", "also the name of the scenario at days.csv:2"},
           {"date,spot:A\nmon,0.1\nAverage,0.1\n", "looks like a summary"},
           {"date,spot:A\n\"mon,0.1\n", "quote"}}) {
    EXPECT_THAT(with_history(csv).problems(), HasSubstr(message)) << csv;
  }
  EXPECT_EQ(with_history("spot:A,spot:Z,note\n0.1,0,x\n", "{file = 'days.csv', ignore_columns = ['spot:Z', 'Note']}")
                .problems(),
            "");
}

TEST(ShiftHistory, WarnsOfASpotThatItLeavesOutAndOfTooFewDays) {
  const std::vector<std::string> warnings = with_history("rate\n0.001\n").run().warnings;
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("too few for a confidence of 0.99"),
                                             HasSubstr("no spot column for \"A\"")));
}

TEST(StudyKeys, AreRefusedWithTheirCause) {
  const std::string stress = "[[scenarios.stress]]; name = 'bad';";
  for (const auto& [study, message] : std::vector<std::pair<std::string, std::string>>{
           {"[scenarios]", "has no scenario"},
           {stress, "has no shift"},
           {stress + "spots = 0.1", "did you mean \"spot\""},
           {stress + "spot = {C = 0.1}", "unknown asset \"C\""},
           {stress + "spot = {A = 0.1, a = 0.2}", "twice"},
           {stress + "vol = 5", "such as 0.01 for one point"},
           {stress + "spot_absolute = -100", "takes the spot of A to 0"},
           {stress + "rate = {A = 0.01}", "found a table"},
           {stress + "correlation = {'A:A' = 0.1}", "no pair"},
           {stress + "rate = 0;" + stress + "rate = 0", "expected each name once"},
           {"[scenarios]; confidence = 0.9;" + stress + "rate = 0", "expected `history` too"},
           {"[[scenarios.ladder]]; spot = []", "is empty"},
           {"[[scenarios.ladder]]; spot = [0]; vol = [0]; rate = [0]", "third list"},
           {"[[scenarios.ladder]]; asset = 'A'; rate = [0]", "one rate"},
           {"[distribution]; quantiles = [99]", "0.99 for 99%"},
           {"[distribution]; trades = ['onA']; portfolio = false", "did you mean \"on-A\""},
           {"[distribution]; trades = false; portfolio = false", "asks for 0 distributions"},
           {"[distribution]", "how \"A\" and \"B\" move together"}}) {
    const StudyJob job{option("on-A", "call", 100, "asset = 'A'") + option("on-B", "call", 100, "asset = 'B'"), study,
                       kTwoAssets};
    EXPECT_THAT(job.problems(), HasSubstr(message)) << study;
  }
}

TEST(StudyMarkets, AreRefusedWhereTheyCannotBe) {
  const std::string stress = "[[scenarios.stress]]; name = 'bad';";
  const std::string call = option("call", "call", 100);
  EXPECT_THAT(
      (StudyJob{
          trade("worst", "type = 'worst_of'; assets = ['A', 'B', 'C']; option = 'put'; strike = 90; maturity = 1"),
          stress + "correlation = -0.9", kTwoAssets + "; [asset.C]; model = 'black_scholes'; spot = 1; vol = 0",
          "rate = 0; correlation = 0.2"}
           .problems()),
      HasSubstr("scenario \"bad\" gives the assets of trade 'worst' correlations that none can have"));
  EXPECT_THAT((StudyJob{call, stress + "vol = 0.1",
                        "[asset.A]; model = 'custom'; spot = 100; state.S = {drift = '0', diffusion = 'S / 5'}"}
                   .problems()),
              HasSubstr("no parameter `vol` or `sigma`"));
  EXPECT_THAT((StudyJob{call, stress + "vol = -0.15",
                        "[asset.A]; model = 'local_vol'; spot = 100; surface = {times = [0.5, 1], strikes = [100], "
                        "vols = [[0.25], [0.2]]}"}
                   .problems()),
              HasSubstr("calendar arbitrage"));
  EXPECT_THAT((StudyJob{option("tree", "put", 100, "method = 'binomial'") + call, "[distribution]"}.problems()),
              HasSubstr("no paths for a distribution"));
  EXPECT_THAT(
      (StudyJob{.trades = "[book]; file = 'book.csv'",
                .study = "[distribution]",
                .assets = "",
                .files = {{"book.csv",
                           "type,option,strike,maturity,spot,vol\nvanilla,put,9,1,10,0.2\nvanilla,put,9,1,11,0.2\n"}}}
           .problems()),
      HasSubstr("book.csv:3: rows without an asset have different spots"));
}

}  // namespace
}  // namespace pathfold::test
