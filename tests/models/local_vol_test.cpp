// Local volatility must reprice the vanillas that it was given.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "model_jobs.hpp"

namespace pathfold::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string local_vol_asset(const std::string& times, const std::string& strikes, const std::string& vols) {
  return fmt::format("model = 'local_vol'; spot = 100; surface = {{times = [{}], strikes = [{}], vols = [{}]}}", times,
                     strikes, vols);
}

// Quotes an SSVI surface on these forwards to four decimals, and prices every quote.
void expect_quotes_repriced(ModelJob job, const std::string& more_keys, const std::function<double(double)>& forward) {
  const std::vector times{0.25, 0.5, 1.0};
  const std::vector strikes{70.0, 80.0, 90.0, 100.0, 110.0, 120.0};
  std::string rows;
  std::vector<double> expected;
  for (const double time : times) {
    std::vector<double> vols;
    for (const double strike : strikes) {
      const double vol = std::round(1e4 * Ssvi{}.vol(time, std::log(strike / forward(time)))) / 1e4;
      const bool is_call = strike >= 100;
      const double call = black_call(forward(time), strike, vol * vol * time);
      vols.push_back(vol);
      job.trades.push_back(is_call ? call_trade(strike, time) : put_trade(strike, time));
      expected.push_back(std::exp(-0.03 * time) * (is_call ? call : call + strike - forward(time)));
    }
    rows += fmt::format("[{}],", fmt::join(vols, ","));
  }
  job.assets = {
      local_vol_asset(fmt::format("{}", fmt::join(times, ",")), fmt::format("{}", fmt::join(strikes, ",")), rows) +
      more_keys};
  const auto prices = job.prices();
  for (std::size_t i = 0; i < prices.size(); ++i) EXPECT_TRUE(agrees(prices[i], expected[i])) << job.trades[i];
}

std::string refusal_of_asset(const std::string& asset) {
  try {
    ModelJob{.assets = {asset}, .trades = {call_trade(100, 1)}, .paths = 10}.prices();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(LocalVolModel, RepricesItsQuotesInBothPrecisions) {
  for (const char* precision : {"precision = 'double'", "precision = 'single'"}) {
    expect_quotes_repriced({.simulation = precision, .paths = 200'000}, "; dividend_yield = 0.07",
                           [](double time) { return 100 * std::exp(-0.04 * time); });
  }
}

double forward_net_of_large_dividends(double time) {
  const double after_first = 100 - (time >= 0.4 ? 5 * std::exp(-0.012) : 0);
  return std::exp(0.03 * time) * (time >= 1 ? after_first * 0.97 - 4 * std::exp(-0.03) : after_first);
}

constexpr const char* kLargeDividends =
    "; dividends = {times = [0.4, 1, 1.5], amounts = [5, 4, 9], proportional = [0, 0.03, 0]}";

TEST(LocalVolModel, RepricesItsQuotesWithDividends) {
  expect_quotes_repriced({.paths = 200'000}, kLargeDividends, forward_net_of_large_dividends);
}

TEST(LocalVolModel, RepricesItsQuotesWhereStepsShareRowsOfTheTable) {
  expect_quotes_repriced({.simulation = "steps_per_year = 2100", .paths = 15'000}, kLargeDividends,
                         forward_net_of_large_dividends);
}

TEST(LocalVolModel, WithoutASmileFollowsBlackScholesPathByPath) {
  ModelJob job{.assets = {local_vol_asset("0.5, 1", "90, 110", "[0.3, 0.3], [0.25, 0.25]")},
               .trades = {"type = 'barrier'; option = 'call'; strike = 100; maturity = 2; knock = 'down_out'; "
                          "barrier = 80; monitoring = 8"},
               .simulation = "steps_per_year = 4",
               .paths = 2000};
  const double local = job.prices()[0].mean;
  job.assets = {"model = 'black_scholes'; spot = 100; vol = {times = [0.5, 1], values = [0.3, 0.25]}"};
  EXPECT_NEAR(local, job.prices()[0].mean, 1e-6);
}

TEST(LocalVolModel, RefusesArbitrageAndNamesThePoint) {
  EXPECT_THAT(refusal_of_asset(local_vol_asset("1, 2", "90, 100, 110", "[0.3, 0.3, 0.3], [0.22, 0.2, 0.22]")),
              AllOf(HasSubstr("surface.vols"), HasSubstr("calendar arbitrage at time 2, strike 100")));
  EXPECT_THAT(refusal_of_asset(local_vol_asset("1", "90, 100, 110", "[0.2, 0.3, 0.2]")),
              HasSubstr("butterfly arbitrage at time 1, strike 100"));
}

TEST(LocalVolModel, RefusesMalformedSurfaces) {
  EXPECT_THAT(refusal_of_asset(local_vol_asset("1, 2", "90", "[0.2, 0.2]")), HasSubstr("has 1 rows of 2"));
  EXPECT_THAT(refusal_of_asset(local_vol_asset("1", "100, 90", "[0.2, 0.2]")), HasSubstr("90 follows 100"));
  EXPECT_THAT(refusal_of_asset(local_vol_asset("0, 1", "100", "[0.2], [0.2]")), HasSubstr("after today"));
  EXPECT_THAT(refusal_of_asset(local_vol_asset("", "", "")), HasSubstr("surface.strikes"));
  EXPECT_THAT(refusal_of_asset(local_vol_asset("1", "100", "[20]")), HasSubstr("surface.vols"));
  EXPECT_THAT(refusal_of_asset("model = 'local_vol'; spot = 100"), HasSubstr("surface"));
}

}  // namespace
}  // namespace pathfold::test
