// Writes small jobs for the tests of the models, and compares their prices.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "support/pricing.hpp"
#include "support/smiles.hpp"

namespace pathfold::test {

// The parts of a job. Each holds keys as `a = 1; b = 2`.
struct ModelJob {
  std::vector<std::string> assets;  // named A0, A1 and so on
  std::vector<std::string> trades;
  std::string market = "rate = 0.03";
  std::string simulation;
  int paths = 100'000;

  std::string text() const {
    std::string toml = fmt::format("[simulation]; paths = {}; seed = 1; {}; [market]; {};", paths, simulation, market);
    for (std::size_t i = 0; i < assets.size(); ++i) toml += fmt::format("[asset.A{}]; {};", i, assets[i]);
    for (std::size_t i = 0; i < trades.size(); ++i) toml += fmt::format("[[trade]]; id = 't{}'; {};", i, trades[i]);
    std::ranges::replace(toml, ';', '\n');
    return toml;
  }

  std::vector<Estimate> prices() const {
    std::vector<Estimate> estimates;
    for (const TradeResult& trade : price(text()).trades) estimates.push_back(trade.price);
    return estimates;
  }
};

inline std::string call_trade(double strike, double maturity, std::size_t asset = 0) {
  return fmt::format("type = 'vanilla'; option = 'call'; strike = {}; maturity = {}; asset = 'A{}'", strike, maturity,
                     asset);
}

inline std::string put_trade(double strike, double maturity) {
  return fmt::format("type = 'vanilla'; option = 'put'; strike = {}; maturity = {}", strike, maturity);
}

inline double draw_between(std::mt19937_64& random, double low, double high) {
  return std::lerp(low, high, std::ldexp(random(), -64));
}

}  // namespace pathfold::test
