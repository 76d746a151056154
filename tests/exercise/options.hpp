// Jobs with one option under Black-Scholes, and a plain binomial tree to compare them with.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "support/pricing.hpp"

namespace pathfold::test {

struct Option {
  double sign = -1;
  double spot = 36;
  double strike = 40;
  double maturity = 1;
  double rate = 0.06;
  double yield = 0;
  double vol = 0.2;

  // `asset_keys` are further lines of the asset's table.
  std::string market(const std::string& asset_keys = "") const {
    return fmt::format(
        "[simulation]\npaths = 131072\n[market]\nrate = {}\n"
        "[asset.A]\nmodel = 'black_scholes'\nspot = {}\nvol = {}\ndividend_yield = {}\n{}\n",
        rate, spot, vol, yield, asset_keys);
  }
  std::string trade(const std::string& keys, const std::string& id = "t") const {
    return fmt::format("[[trade]]\nid = '{}'\ntype = 'vanilla'\noption = '{}'\nstrike = {}\nmaturity = {}\n{}\n", id,
                       sign > 0 ? "call" : "put", strike, maturity, keys);
  }
  std::string job(const std::string& keys, const std::string& asset_keys = "") const {
    return market(asset_keys) + trade(keys);
  }
  std::string script(const std::string& keys, const std::string& text) const {
    return market() + fmt::format("[[trade]]\nid = 't'\ntype = 'script'\nmaturity = {}\n{}\nscript = '''{}'''\n",
                                  maturity, keys, text);
  }
  double payoff(double level) const { return std::max(sign * (level - strike), 0.0); }
};

constexpr int kTreeSteps = 1200;

// `settle` gives a node's value from its step, its spot and the value of carrying on.
inline double tree_value(const Option& option, const std::function<double(int, double, double)>& settle) {
  const double dt = option.maturity / kTreeSteps;
  const double move = option.vol * std::sqrt(dt);
  const double drift = (option.rate - option.yield) * dt - std::log(std::cosh(move));
  const double weight = std::exp(-option.rate * dt) / 2;
  std::vector<double> values(kTreeSteps + 2);
  for (int step = kTreeSteps; step >= 0; --step) {
    for (int ups = 0; ups <= step; ++ups) {
      const double spot = option.spot * std::exp(step * drift + (2 * ups - step) * move);
      values[ups] = settle(step, spot, weight * (values[ups] + values[ups + 1]));
    }
  }
  return values[0];
}

// With `dates` equally spaced ones from step `first` on; 0 dates is American.
inline double tree_price(const Option& option, int dates, int first = 0) {
  return tree_value(option, [&](int step, double spot, double held) {
    const bool is_date = step >= first && (dates == 0 || (step > 0 && step % (kTreeSteps / dates) == 0));
    return is_date ? std::max(held, option.payoff(spot)) : held;
  });
}

inline Estimate output_named(const TradeResult& trade, const std::string& name) {
  const auto found = std::ranges::find(trade.outputs, name, &NamedEstimate::name);
  return trade.outputs.at(found - trade.outputs.begin()).value;
}

class Exercise : public OnEachBackend {
 protected:
  static TradeResult priced(const std::string& job, std::vector<std::string> settings = {}) {
    return price(job, std::move(settings), this_backend()).trades.at(0);
  }
};

}  // namespace pathfold::test
