// Greeks of simulated trades against closed forms, and what asking for them must leave alone.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "support/pricing.hpp"

namespace pathfold::test {
namespace {

using Settings = std::vector<std::string>;

constexpr const char* kBlackScholes = "model = 'black_scholes'\nvol = 0.2\n";
constexpr const char* kFlatSurface =
    "model = 'local_vol'\nsurface = {times = [1], strikes = [80, 100, 120], vols = [[0.2, 0.2, 0.2]]}\n";
constexpr const char* kCall = "type = 'vanilla'\n";

std::string call_job(const std::string& trade, const std::string& model = kBlackScholes) {
  return "[simulation]\npaths = 131072\ngreeks = ['delta', 'gamma', 'vega', 'rho']\n[market]\nrate = 0.05\n"
         "[asset.A]\nspot = 100\n" +
         model + "[[trade]]\nid = 't'\noption = 'call'\nstrike = 100\nmaturity = 1\n" + trade;
}

struct Inputs {
  double spot = 100;
  double vol = 0.2;
  double rate = 0.05;
  double time = 1;
};
using Formula = std::function<double(Inputs)>;

double normal_cdf(double x) { return 0.5 * std::erfc(-x / std::numbers::sqrt2); }
double d2_of(Inputs in, double strike = 100) {
  return (std::log(in.spot / strike) + (in.rate - 0.5 * in.vol * in.vol) * in.time) / (in.vol * std::sqrt(in.time));
}
double digital_value(Inputs in) { return std::exp(-in.rate * in.time) * normal_cdf(d2_of(in)); }
double call_value(Inputs in) {
  return in.spot * normal_cdf(d2_of(in) + in.vol * std::sqrt(in.time)) - 100 * digital_value(in);
}

// Each Greek that the trade has, against a fine difference of the formula.
void expect_greeks(const TradeResult& trade, const Formula& formula, Inputs inputs = {}, std::size_t count = 4) {
  ASSERT_EQ(trade.greeks.size(), count);
  for (const auto& [name, found] : trade.greeks) {
    double Inputs::*input = name == "rho" ? &Inputs::rate : name == "vega:A" ? &Inputs::vol : &Inputs::spot;
    const double step = 1e-5 * inputs.*input;
    const auto at = [&](int multiple) {
      Inputs moved = inputs;
      moved.*input += multiple * step;
      return formula(moved);
    };
    const double expected =
        name == "gamma:A" ? (at(1) - 2 * at(0) + at(-1)) / (step * step) : (at(1) - at(-1)) / (2 * step);
    EXPECT_TRUE(agrees(found, expected, 0.005 * std::abs(expected) + 1e-7)) << name;
  }
}

class Greeks : public OnEachBackend {
 protected:
  static TradeResult result(const std::string& job, Settings settings = {}) {
    return price(job, std::move(settings), this_backend()).trades.at(0);
  }
};

TEST_P(Greeks, CallMatchesItsFormulaAndKeepsItsPrice) {
  for (const std::string setting : {"seed=3", "precision=single", "sampler=sobol", "antithetic=true",
                                    "control_variate=true", "importance_sampling=true", "target_error=0.08"}) {
    SCOPED_TRACE(setting);
    const TradeResult call = result(call_job(kCall), {"simulation." + setting});
    expect_greeks(call, call_value);
    EXPECT_LT(call.greeks.at(1).value.std_error, 5e-4);
    const TradeResult plain = result(call_job(kCall), {"simulation." + setting, "simulation.greeks=[]"});
    EXPECT_NEAR(call.price.mean, plain.price.mean, setting == "precision=single" ? 1e-5 : 1e-11);
  }
}

TEST_P(Greeks, DigitalHasNoVisibleBiasAtAnyMaturity) {
  for (const double time : {0.002, 1.0, 20.0}) {
    SCOPED_TRACE(time);
    const Settings settings{"simulation.sampler=sobol", "trade.t.maturity=" + std::to_string(time)};
    expect_greeks(result(call_job("type = 'digital'\ncash = 1\n"), settings), digital_value, {.time = time});
  }
}

TEST_P(Greeks, NoBumpCrossesABarrierBesideTheSpot) {
  for (const double barrier : {90.0, 99.9}) {
    SCOPED_TRACE(barrier);
    const auto knock_out = [&](Inputs in) {
      Inputs mirrored = in;
      mirrored.spot = barrier * barrier / in.spot;
      return call_value(in) - std::pow(barrier / in.spot, 2 * in.rate / (in.vol * in.vol) - 1) * call_value(mirrored);
    };
    const std::string job = call_job("type = 'barrier'\nknock = 'down_out'\nmonitoring = 'continuous'\nbarrier = " +
                                     std::to_string(barrier));
    expect_greeks(result(job, {"simulation.sampler=sobol"}), knock_out);
    expect_greeks(result(job, {"simulation.sampler=sobol", "asset.A.vol=0.02"}), knock_out, {.vol = 0.02});
    for (const NamedEstimate& greek : result(job, {"trade.t.barrier=100.1"}).greeks) EXPECT_EQ(greek.value.mean, 0);
  }
}

TEST_P(Greeks, ModelsThatReduceToBlackScholesHaveItsGreeks) {
  const Settings quick{"simulation.paths=32768", "simulation.steps_per_year=8"};
  for (const char* model : {"model = 'heston'\nv0 = 0.04\ntheta = 0.04\nkappa = 1\nxi = 0\nrho = 0\n",
                            "model = 'merton'\nvol = 0.2\njump_intensity = 1\njump_mean = 0\njump_vol = 0\n",
                            "model = 'sabr'\nalpha = 0.2\nbeta = 1\nrho = 0\nnu = 0\n",
                            "model = 'black_scholes'\nvol = {times = [0.5, 1, 2], values = [0.25, 0.2, 0.3]}\n"}) {
    SCOPED_TRACE(model);
    expect_greeks(result(call_job(kCall, model), quick), call_value);
  }
  expect_greeks(
      result(call_job(kCall, kFlatSurface), {quick[0], quick[1], "simulation.greeks=['delta','gamma','rho']"}),
      call_value, {}, 3);
}

TEST_P(Greeks, StandardErrorsMatchTheScatterOverSeeds) {
  constexpr int kSeeds = 40;
  const double expected = normal_cdf(d2_of({}) + 0.2);
  double squares = 0;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    const Settings settings{"simulation.paths=4096", "simulation.seed=" + std::to_string(seed)};
    const Estimate delta = result(call_job(kCall), settings).greeks.at(0).value;
    squares += std::pow((delta.mean - expected) / delta.std_error, 2) / kSeeds;
  }
  EXPECT_NEAR(std::sqrt(squares), 1, 0.35);
}

TEST_P(Greeks, SimulatedAndBinomialTradesMix) {
  const std::string tree =
      "[[trade]]\nid = 'tree'\ntype = 'vanilla'\noption = 'call'\nstrike = 100\nmaturity = 1\nmethod = 'binomial'\n"
      "steps = 500\n";
  const Results results = price(call_job(kCall) + tree, {"simulation.greeks=['delta','gamma']"}, this_backend());
  for (const TradeResult& trade : results.trades) expect_greeks(trade, call_value, {}, 2);
}

PATHFOLD_ON_EACH_BACKEND(Greeks);

TEST(GreekRefusals, NameTheCause) {
  const auto expect_refusal = [](const std::string& job, const Settings& settings, const std::string& cause) {
    try {
      price(job, settings);
      ADD_FAILURE() << "accepted despite " << cause;
    } catch (const InputError& error) {
      EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
  };
  expect_refusal(call_job(kCall), {"simulation.greeks=['theta']"}, "not supported for simulated trades");
  expect_refusal(call_job(kCall), {"simulation.greeks=first_order"}, "not supported for simulated trades");
  expect_refusal(call_job(kCall, kFlatSurface), {}, "no one volatility");
  expect_refusal(call_job(kCall), {"simulation.precision=single", "asset.A.vol=1e-4"}, "moves too little");
  expect_refusal(call_job(kCall), {"simulation.multilevel=true", "simulation.target_error=0.1"}, "with greeks");
  std::string many = call_job(kCall);
  for (int i = 0; i < 40; ++i) {
    many += "[[trade]]\nid = 'c" + std::to_string(i) + "'\noption = 'put'\nstrike = 90\nmaturity = 1\n" + kCall;
  }
  expect_refusal(many, {}, "run as a book");
}

}  // namespace
}  // namespace pathfold::test
