// Jobs for the tests of Greeks, and the comparison with a formula's differences.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "support/pricing.hpp"

namespace pathfold::test {

using Settings = std::vector<std::string>;

constexpr const char* kBlackScholes = "model = 'black_scholes'\nvol = 0.2\n";
constexpr const char* kFlatSurface =
    "model = 'local_vol'\nsurface = {times = [1], strikes = [80, 100, 120], vols = [[0.2, 0.2, 0.2]]}\n";
constexpr const char* kCall = "type = 'vanilla'\n";

inline std::string market_of(const std::string& model = kBlackScholes) {
  return "[simulation]\npaths = 131072\ngreeks = ['delta', 'gamma', 'vega', 'rho', 'theta']\n[market]\nrate = 0.05\n"
         "[asset.A]\nspot = 100\n" +
         model;
}

inline std::string call_job(const std::string& trade, const std::string& model = kBlackScholes) {
  return market_of(model) + "[[trade]]\nid = 't'\noption = 'call'\nstrike = 100\nmaturity = 1\n" + trade;
}

inline std::string script_job(const std::string& script, const std::string& keys = "") {
  return market_of() + "[[trade]]\nid = 't'\ntype = 'script'\nmaturity = 1\n" + keys + "script = '''\n" + script +
         "\n'''\n";
}

struct Inputs {
  double spot = 100;
  double vol = 0.2;
  double rate = 0.05;
  double time = 1;
};
using Formula = std::function<double(Inputs)>;

inline double normal_cdf(double x) { return 0.5 * std::erfc(-x / std::numbers::sqrt2); }
inline double d2_of(Inputs in, double strike = 100) {
  return (std::log(in.spot / strike) + (in.rate - 0.5 * in.vol * in.vol) * in.time) / (in.vol * std::sqrt(in.time));
}
inline double digital_at(Inputs in, double strike) {
  return std::exp(-in.rate * in.time) * normal_cdf(d2_of(in, strike));
}
inline double call_at(Inputs in, double strike) {
  return in.spot * normal_cdf(d2_of(in, strike) + in.vol * std::sqrt(in.time)) - strike * digital_at(in, strike);
}
inline double digital_value(Inputs in) { return digital_at(in, 100); }
inline double call_value(Inputs in) { return call_at(in, 100); }

inline const GreekResult& greek_named(const std::vector<GreekResult>& greeks, const std::string& name) {
  return greeks.at(std::ranges::find(greeks, name, &GreekResult::name) - greeks.begin());
}

// Each Greek that the trade has, against a fine difference of the formula.
inline void expect_greeks(const TradeResult& trade, const Formula& formula, Inputs inputs = {}, std::size_t count = 5) {
  ASSERT_EQ(trade.greeks.size(), count);
  for (const GreekResult& greek : trade.greeks) {
    const std::string& kind = greek.label().kind;
    double Inputs::*input = kind == "rho"     ? &Inputs::rate
                            : kind == "vega"  ? &Inputs::vol
                            : kind == "theta" ? &Inputs::time
                                              : &Inputs::spot;
    const double step = 1e-5 * inputs.*input;
    const auto at = [&](int multiple) {
      Inputs moved = inputs;
      moved.*input += multiple * step;
      return formula(moved);
    };
    const double expected = kind == "gamma" ? (at(1) - 2 * at(0) + at(-1)) / (step * step)
                                            : (kind == "theta" ? -1 : 1) * (at(1) - at(-1)) / (2 * step);
    const double share = greek.method() == "tangent" || greek.method() == "adjoint" ? 1e-5
                         : kind == "gamma"                                          ? 0.01
                                                                                    : 0.005;
    EXPECT_TRUE(agrees(greek.value, expected, share * std::abs(expected) + 1e-7))
        << greek.name() << " by " << greek.method();
  }
}

class GreeksOnEachBackend : public OnEachBackend {
 protected:
  static TradeResult result(const std::string& job, Settings settings = {}) {
    return price(job, std::move(settings), this_backend()).trades.at(0);
  }
};

}  // namespace pathfold::test
