// SABR against its solvable limits and against finite differences.
#include "model_jobs.hpp"

namespace pathfold::test {
namespace {

std::string sabr_asset(double spot, double alpha, double beta, double rho, double nu) {
  return fmt::format("model = 'sabr'; spot = {}; alpha = {}; beta = {}; rho = {}; nu = {}", spot, alpha, beta, rho, nu);
}

double bachelier_call(double forward, double strike, double deviation) {
  const double d = (forward - strike) / deviation;
  return deviation * (d * gaussian_cdf(d) + std::exp(-d * d / 2) / std::sqrt(2 * std::numbers::pi));
}

// With beta = 1/2 and nu = 0, a driftless spot is a Poisson sum of exponentials whose mean is half the clock.
double square_root_call(double spot, double strike, double clock) {
  const double scale = clock / 2;
  const auto poisson = [](double mean, int n) { return std::exp(n * std::log(mean) - mean - std::lgamma(n + 1)); };
  double sum = 0;
  double above = 0;  // the chance that n exponentials add up to more than the strike
  for (int n = 1; n < 400; ++n) {
    above += poisson(strike / scale, n - 1);
    sum += poisson(spot / scale, n) * (n * scale * (above + poisson(strike / scale, n)) - strike * above);
  }
  return sum;
}

constexpr const char* kAbsorbedDigital = "type = 'digital'; option = 'put'; cash = 1; strike = 1e-9; maturity = 2";

TEST(SabrModel, LognormalWithoutVolOfVolIsBlackScholes) {
  const ModelJob job{.assets = {sabr_asset(100, 0.3, 1, -0.5, 0)}, .trades = {call_trade(110, 2)}};
  EXPECT_TRUE(agrees(job.prices()[0], black_call(100, 110 * std::exp(-0.06), 0.18)));
}

TEST(SabrModel, NormalWithoutVolOfVolIsAbsorbedBrownianMotion) {
  for (const char* precision : {"precision = 'double'", "precision = 'single'"}) {
    const auto prices = ModelJob{.assets = {sabr_asset(0.03, 0.02, 0, 0.4, 0)},
                                 .trades = {call_trade(0.01, 2), kAbsorbedDigital},
                                 .market = "rate = 0",
                                 .simulation = precision}
                            .prices();
    const double deviation = 0.02 * std::sqrt(2);
    EXPECT_TRUE(agrees(prices[0], bachelier_call(0.03, 0.01, deviation) - bachelier_call(-0.03, 0.01, deviation)));
    EXPECT_TRUE(agrees(prices[1], 2 * gaussian_cdf(-0.03 / deviation)));
  }
}

TEST(SabrModel, SquareRootWithCarryMatchesItsClosedForm) {
  const auto prices = ModelJob{.assets = {sabr_asset(1, 0.8, 0.5, -0.5, 0) + "; dividend_yield = 0.02"},
                               .trades = {call_trade(0.3, 2), call_trade(1.5, 2), kAbsorbedDigital},
                               .market = "rate = 0.12"}
                          .prices();
  const double clock = 0.64 * -std::expm1(-0.2) / 0.1;
  EXPECT_TRUE(agrees(prices[0], std::exp(-0.04) * square_root_call(1, 0.3 * std::exp(-0.2), clock)));
  EXPECT_TRUE(agrees(prices[1], std::exp(-0.04) * square_root_call(1, 1.5 * std::exp(-0.2), clock)));
  EXPECT_TRUE(agrees(prices[2], std::exp(-0.24 - 2 / clock)));
}

// With beta = 0 and rho = -1 the spot is today's less (vol - alpha) / nu: a put on the lognormal vol.
TEST(SabrModel, FullCorrelationMakesTheSpotAFunctionOfTheVol) {
  const ModelJob falling{
      .assets = {sabr_asset(100, 5, 0, -1, 0.5)}, .trades = {call_trade(98, 1)}, .market = "rate = 0"};
  EXPECT_TRUE(agrees(falling.prices()[0], (black_call(5, 6, 0.25) + 1) / 0.5));
  const ModelJob rising{
      .assets = {sabr_asset(100, 5, 0, 1, 0.5)}, .trades = {call_trade(104, 1)}, .market = "rate = 0"};
  EXPECT_TRUE(agrees(rising.prices()[0], black_call(5, 7, 0.25) / 0.5));
}

// The expected values come from two-dimensional finite differences, extrapolated in the grid size.
TEST(SabrModel, MatchesFiniteDifferences) {
  const auto price_of = [](std::string asset, std::string trade) {
    return ModelJob{.assets = {std::move(asset)}, .trades = {std::move(trade)}, .market = "rate = 0"}.prices()[0];
  };
  EXPECT_TRUE(agrees(price_of(sabr_asset(100, 0.25, 1, -0.3, 0.6), put_trade(80, 2)), 6.211761));
  EXPECT_TRUE(agrees(price_of(sabr_asset(100, 0.8, 0.7, -0.4, 0.5), put_trade(90, 1)), 4.160075));
  EXPECT_TRUE(agrees(price_of(sabr_asset(0.5, 0.5, 0.5, 0, 0.4), call_trade(0.5, 2)), 0.19383668));
}

TEST(SabrModel, ScriptsReadALognormalVol) {
  const ModelJob job{.assets = {sabr_asset(100, 2, 0.5, -0.5, 0.4)},
                     .trades = {"type = 'script'; maturity = 1; script = 'on maturity { pay state.vol * state.vol }'"},
                     .market = "rate = 0"};
  EXPECT_TRUE(agrees(job.prices()[0], 4 * std::exp(0.16)));
}

TEST(SabrModel, HeavyAbsorptionKeepsTheMartingaleForAnyBeta) {
  std::mt19937_64 random(13);
  for (const double beta : {0.0, 0.001, 0.2, 0.5, 0.8, 0.95, 0.999999}) {
    const std::string asset = sabr_asset(1, 0.7, beta, draw_between(random, -1, 0), draw_between(random, 0, 0.8));
    const ModelJob job{.assets = {asset},
                       .trades = {call_trade(0, 2)},
                       .simulation = "steps_per_year = 2; precision = 'single'",
                       .paths = 300'000};
    EXPECT_TRUE(agrees(job.prices()[0], 1)) << asset;
  }
}

}  // namespace
}  // namespace pathfold::test
