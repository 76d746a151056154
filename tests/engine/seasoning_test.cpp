// What the engine does alike for built-in products and scripts that began before today.
#include <gmock/gmock.h>

#include <algorithm>

#include "engine/jobs.hpp"
#include "support/pricing.hpp"

namespace pathfold::test {
namespace {

// Every path keeps the spot of 100.
std::string still_market_with(const std::string& history) {
  return "[simulation]\npaths = 4\n[market]\nrate = 0\nvaluation_date = 2027-01-04\n"
         "[asset.A]\nmodel = 'black_scholes'\nspot = 100\nvol = 0\n" +
         history + "\n";
}

std::string scripted(const std::string& keys, const std::string& script) {
  return "[[trade]]\nid = 'script'\ntype = 'script'\n" + keys + "\nscript = '''" + script + "'''\n";
}

TEST(Seasoning, AFrequencyRunsFromTheStart) {
  const std::string market = still_market_with("history = {times = [2026-09-15, 2026-12-15], values = [140, 120]}");
  for (const auto& [start, average] :
       {std::pair{"2026-06-15", 115.0}, {"2026-09-15", 320.0 / 3}, {"2027-02-01", 100.0}}) {
    const std::string life = std::string("maturity = 2027-06-15\nstart = ") + start;
    const Results results =
        price(market + call_trade("asian", "type = 'asian'\nfixings = 'quarterly'\n" + life) +
              scripted(life + "\nschedules.obs = {every = '3M'}", "on obs { a = spot }  report n = count(obs)"));
    EXPECT_NEAR(results.trades[0].price.mean, average - 100, 1e-12) << start;
    EXPECT_EQ(results.trades[1].outputs[0].value.mean, average == 115 ? 4 : average == 100 ? 2 : 3) << start;
  }
}

TEST(Seasoning, AScheduleThatWouldRunFromTodayToAPastMaturityIsRefused) {
  for (const std::string schedule : {"4", "'monthly'"}) {
    const std::string life = "maturity = 2026-12-30\npayment = 2027-01-06\n";
    for (const std::string& trade : {call_trade("asian", "type = 'asian'\n" + life + "fixings = " + schedule),
                                     scripted(life + "schedules.obs = " + schedule, "on obs { pay 1 }")}) {
      EXPECT_THAT([&] { job_of(still_market_with("") + trade); },
                  testing::ThrowsMessage<InputError>(testing::HasSubstr("`start`")));
    }
  }
}

TEST(Seasoning, ContinuousMonitoringSeesTodaysFixingAndTheSpot) {
  for (const int fixing : {80, 130}) {
    const Results results =
        price(still_market_with("history = {times = [2027-01-04], values = [" + std::to_string(fixing) + "]}") +
              "[[trade]]\nid = 'b'\ntype = 'lookback'\noption = 'put'\nstrike = 150\nmaturity = 1\n"
              "monitoring = 'continuous'\n" +
              scripted("maturity = 1",
                       "low = 999; throughout { low = min(low, lowest_spot) }  on maturity { pay 150 - low }"));
    for (const TradeResult& trade : results.trades) EXPECT_NEAR(trade.price.mean, 150 - std::min(fixing, 100), 1e-10);
  }
}

TEST(Seasoning, AWatchThatEndsTodayEndsWithTheFixing) {
  for (const std::string start : {"2026-12-01", "2027-01-04"}) {
    const std::string life = "maturity = 2027-01-04\nstart = " + start + "\n";
    const Results results = price(
        still_market_with("history = {times = [2026-12-01, 2027-01-04], values = [90, 95]}") +
        "[[trade]]\nid = 'b'\ntype = 'barrier'\noption = 'put'\nstrike = 100\nknock = 'up_out'\nbarrier = 99\n"
        "monitoring = 'continuous'\n" +
        life + scripted(life, "p = 1; throughout { p *= stays_below(99) }  on maturity { pay p * (100 - spot) }"));
    for (const TradeResult& trade : results.trades) EXPECT_NEAR(trade.price.mean, 5, 1e-10) << trade.id << start;
  }
}

TEST(Seasoning, ASettledScriptNeedsNoHistoryForItsOutputs) {
  const std::string trade = scripted("maturity = 2026-12-01", "on maturity { pay spot }  report last = spot");
  const TradeResult settled = price(still_market_with("") + trade).trades[0];
  EXPECT_EQ(settled.price.mean, 0);
  EXPECT_TRUE(settled.outputs.empty());

  const std::string market = still_market_with("history = {times = [2026-12-01], values = [93]}");
  EXPECT_EQ(price(market + trade + "payment = 2027-02-01").trades[0].outputs.at(0).value.mean, 93);
}

}  // namespace
}  // namespace pathfold::test
