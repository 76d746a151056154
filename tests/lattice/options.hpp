// Options to price on the lattice, and two ways to price them that share no code with it.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "support/pricing.hpp"
#include "support/smiles.hpp"

namespace pathfold::test {

struct Option {
  double spot = 100;
  double strike = 100;
  double maturity = 1;
  double vol = 0.2;
  double rate = 0.05;
  double yield = 0;
  bool is_call = false;
  std::string trade_keys;
  std::string asset_keys;

  std::string job() const {
    return fmt::format(
        "[market]\nrate = {}\n[asset.A]\nmodel = 'black_scholes'\nspot = {}\nvol = {}\ndividend_yield = {}\n{}\n"
        "[[trade]]\nid = 't'\ntype = 'vanilla'\nmethod = 'binomial'\noption = '{}'\nstrike = {}\nmaturity = {}\n{}\n",
        rate, spot, vol, yield, asset_keys, is_call ? "call" : "put", strike, maturity, trade_keys);
  }

  double closed_form() const {
    const double forward = spot * std::exp((rate - yield) * maturity);
    const double call = black_call(forward, strike, vol * vol * maturity);
    return std::exp(-rate * maturity) * (is_call ? call : call - forward + strike);
  }

  // Cox, Ross and Rubinstein's tree, with exercise on every `period`th step.
  double plain_tree(int steps, int period) const {
    const double dt = maturity / steps;
    const double up = std::exp(vol * std::sqrt(dt));
    const double chance = (std::exp((rate - yield) * dt) - 1 / up) / (up - 1 / up);
    const double discount = std::exp(-rate * dt);
    std::vector<double> values(steps + 2);
    for (int step = steps; step >= 0; --step) {
      double at = spot * std::pow(up, -step);
      const bool may_exercise = step % period == 0 && (step > 0 || period == 1);
      for (int node = 0; node <= step; ++node, at *= up * up) {
        const double held = discount * (chance * values[node + 1] + (1 - chance) * values[node]);
        values[node] = may_exercise ? std::max(held, is_call ? at - strike : strike - at) : held;
      }
    }
    return values[0];
  }
};

inline Option random_option(std::mt19937& random) {
  const auto between = [&](double low, double high) { return low + (high - low) * std::ldexp(random(), -32); };
  return {.strike = between(60, 150),
          .maturity = between(0.05, 4),
          .vol = between(0.1, 0.7),
          .rate = between(-0.03, 0.1),
          .yield = between(-0.02, 0.08),
          .is_call = between(0, 1) < 0.5};
}

constexpr const char* kAmerican = "exercise = 'american'\n";
constexpr const char* kAllGreeks = "simulation.greeks=['delta','gamma','theta']";

class LatticeTest : public OnEachBackend {
 protected:
  static TradeResult result(const Option& option, std::vector<std::string> settings = {}) {
    return price(option.job(), std::move(settings), this_backend()).trades.at(0);
  }
  static double value(const Option& option, std::vector<std::string> settings = {}) {
    return result(option, std::move(settings)).price.mean;
  }
};

}  // namespace pathfold::test
