// Black-Scholes, Heston, Merton and Bates against closed forms and Fourier prices.
#include <complex>

#include "model_jobs.hpp"

namespace pathfold::test {
namespace {

using Complex = std::complex<double>;

struct Jumps {
  double intensity = 0;
  double mean = 0;
  double vol = 0;

  std::string keys() const {
    return fmt::format("jump_intensity = {}; jump_mean = {}; jump_vol = {}", intensity, mean, vol);
  }
  double drift() const { return -intensity * std::expm1(mean + vol * vol / 2); }
};

struct HestonParameters {
  double v0, kappa, theta, xi, rho;

  std::string keys() const {
    return fmt::format("v0 = {}; kappa = {}; theta = {}; xi = {}; rho = {}", v0, kappa, theta, xi, rho);
  }
};

// All with a spot of 100 and a rate of 3%.
double merton_call(double vol, const Jumps& jumps, double strike, double time) {
  const double expected = jumps.intensity * time;
  double sum = 0;
  for (int n = 0; n < 2 * expected + 50; ++n) {
    const double chance = std::exp((n > 0 ? n * std::log(expected) : 0) - expected - std::lgamma(n + 1));
    const double growth = (0.03 + jumps.drift()) * time + n * (jumps.mean + jumps.vol * jumps.vol / 2);
    sum += chance * black_call(100 * std::exp(growth), strike, vol * vol * time + n * jumps.vol * jumps.vol);
  }
  return std::exp(-0.03 * time) * sum;
}

// Lewis's integral of the moments E (spot / forward)^s along Re s = 1/2.
double bates_call(const HestonParameters& h, const Jumps& jumps, double strike, double time) {
  const double forward = 100 * std::exp(0.03 * time);
  constexpr double kStep = 0.1;
  double integral = 0;
  for (int i = 0; i < 4000; ++i) {
    const double u = (i + 0.5) * kStep;
    const Complex s(0.5, u);
    const Complex b = h.kappa - h.rho * h.xi * s;
    const Complex d = std::sqrt(b * b - h.xi * h.xi * s * (s - 1.0));
    const Complex g = (b - d) / (b + d);
    const Complex decay = std::exp(-d * time);
    const Complex diffusion = h.kappa * h.theta * ((b - d) * time - 2.0 * std::log((1.0 - g * decay) / (1.0 - g))) +
                              h.v0 * (b - d) * (1.0 - decay) / (1.0 - g * decay);
    const Complex jump =
        jumps.intensity * (std::exp(s * (jumps.mean + s * jumps.vol * jumps.vol / 2.0)) - 1.0) + s * jumps.drift();
    const Complex exponent = diffusion / (h.xi * h.xi) + jump * time + Complex(0, u * std::log(forward / strike));
    integral += kStep * std::exp(exponent).real() / (u * u + 0.25);
  }
  return std::exp(-0.03 * time) * (forward - std::sqrt(forward * strike) * integral / std::numbers::pi);
}

void expect_calls(const std::string& model, double time, const std::function<double(double)>& expected,
                  const std::string& simulation = "") {
  const std::vector strikes{75.0, 100.0, 125.0};
  ModelJob job{.assets = {"spot = 100; " + model}, .simulation = simulation};
  for (const double strike : strikes) job.trades.push_back(call_trade(strike, time));
  const auto prices = job.prices();
  for (std::size_t i = 0; i < strikes.size(); ++i) {
    EXPECT_TRUE(agrees(prices[i], expected(strikes[i]), 2e-4)) << model << ", strike " << strikes[i];
  }
}

TEST(BlackScholesModel, FollowsItsTermStructure) {
  expect_calls("model = 'black_scholes'; vol = {times = [1, 2], values = [0.3, 0.25]}", 1.5,
               [](double strike) { return merton_call(std::sqrt((0.09 + 0.125) / 2 / 1.5), {}, strike, 1.5); });
}

TEST(HestonModel, MatchesFourierPrices) {
  for (const HestonParameters& heston :
       {HestonParameters{0.04, 1.5, 0.06, 0.3, -0.7}, HestonParameters{0.04, 0.5, 0.04, 1, -0.9},
        HestonParameters{0, 2, 0.09, 0.5, 0.4}, HestonParameters{0.09, 0, 0, 0.3, -1}}) {
    expect_calls("model = 'heston'; " + heston.keys(), 0.75,
                 [&](double strike) { return bates_call(heston, {}, strike, 0.75); });
  }
}

TEST(HestonModel, WithoutVolOfVolIsBlackScholes) {
  const double variance = 0.04 + 0.05 * -std::expm1(-2.0) / 2;
  for (const char* precision : {"precision = 'double'", "precision = 'single'"}) {
    expect_calls(
        "model = 'heston'; " + HestonParameters{0.09, 2, 0.04, 0, -0.7}.keys(), 1,
        [&](double strike) { return merton_call(std::sqrt(variance), {}, strike, 1); }, precision);
  }
}

TEST(MertonModel, IsExactInOneStepAtAnyIntensity) {
  for (const Jumps& jumps : {Jumps{0, -0.1, 0.15}, Jumps{0.05, -0.8, 0}, Jumps{1, -0.1, 0.15}, Jumps{15, 0.03, 0.05},
                             Jumps{400, -0.01, 0.01}, Jumps{3, 0, 0}}) {
    for (const char* precision : {"precision = 'double'", "precision = 'single'"}) {
      expect_calls(
          "model = 'merton'; vol = 0.1; " + jumps.keys(), 2,
          [&](double strike) { return merton_call(0.1, jumps, strike, 2); }, precision);
    }
  }
}

// Without diffusion and with jumps of one size, digitals read off the distribution of the count.
TEST(MertonModel, CountIsPoissonFarIntoItsTail) {
  const Jumps jumps{2, 0.1, 0};
  ModelJob job{
      .assets = {"spot = 100; model = 'merton'; vol = 0; " + jumps.keys()}, .market = "rate = 0", .paths = 2'000'000};
  for (int n = 0; n < 10; ++n) {
    job.trades.push_back(fmt::format("type = 'digital'; option = 'call'; cash = 1; maturity = 1; strike = {}",
                                     100 * std::exp(jumps.drift() + 0.1 * (n + 0.5))));
  }
  double tail = 1;
  int n = 0;
  for (const Estimate& above : job.prices()) {
    tail -= std::exp(n * std::log(2.0) - 2 - std::lgamma(n + 1));
    EXPECT_TRUE(agrees(above, tail)) << "more than " << n;
    ++n;
  }
}

// The judge has no grid: it goes from jump to jump, weighting by the chance that each bridge misses the barrier.
TEST(MertonModel, ContinuousBarrierSeesTheJumps) {
  const Jumps jumps{3, -0.08, 0.1};
  constexpr int kPaths = 200'000;
  const double barrier = std::log(0.85);
  std::mt19937_64 random(5);
  std::normal_distribution<double> normal;
  double sum = 0;
  for (int path = 0; path < kPaths; ++path) {
    double x = 0;
    double weight = 1;
    for (double left = 0.5; left > 0 && x > barrier;) {
      const double dt = std::min(left, -std::log(draw_between(random, 0, 1)) / jumps.intensity);
      const double next = x + (0.03 + jumps.drift() - 0.02) * dt + 0.2 * std::sqrt(dt) * normal(random);
      weight *= -std::expm1(-2 * (x - barrier) * std::max(next - barrier, 0.0) / (0.04 * dt));
      left -= dt;
      x = left > 0 ? next + jumps.mean + jumps.vol * normal(random) : next;
    }
    if (x > barrier) sum += weight * (100 * std::exp(x) - 80);
  }
  const ModelJob job{.assets = {"spot = 100; model = 'merton'; vol = 0.2; " + jumps.keys()},
                     .trades = {"type = 'barrier'; option = 'call'; strike = 80; maturity = 0.5; knock = 'down_out'; "
                                "barrier = 85; monitoring = 'continuous'"}};
  const Estimate estimate = job.prices()[0];
  EXPECT_TRUE(agrees(estimate, std::exp(-0.015) * sum / kPaths, estimate.std_error));
}

TEST(BatesModel, MatchesFourierPricesForRandomParameters) {
  std::mt19937_64 random(11);
  const auto between = [&](double low, double high) { return draw_between(random, low, high); };
  for (int trial = 0; trial < 4; ++trial) {
    const HestonParameters heston{between(0.02, 0.1), between(0.2, 3), between(0.02, 0.1), between(0.1, 0.8),
                                  between(-0.9, 0.2)};
    const Jumps jumps{trial == 0 ? 0 : between(0.1, 3), between(-0.2, 0.1), between(0, 0.2)};
    const double time = between(0.3, 0.8);
    expect_calls(
        fmt::format("model = 'bates'; {}; {}", heston.keys(), jumps.keys()), time,
        [&](double strike) { return bates_call(heston, jumps, strike, time); },
        trial % 2 == 0 ? "" : "precision = 'single'");
  }
}

}  // namespace
}  // namespace pathfold::test
