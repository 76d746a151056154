// Short ways to write a job of Black-Scholes assets, and to compare a price with a known value.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "engine/results.hpp"

namespace pathfold::test {

// Keys are separated by semicolons wherever a test writes them.
struct Market {
  double spot = 100;
  double vol = 0.2;
  double rate = 0.05;
  double yield = 0;
  std::string asset_keys;       // further keys of asset A
  std::string second_asset;     // the keys of an asset B, besides its model
  std::string market_keys;      // further keys of [market]
  std::string simulation_keys;  // further keys of [simulation]
  int paths = 1 << 16;
};

// No volatility and no interest: the spot stays where it is, and a price is a sum of flows.
Market still_market(double spot, std::string asset_keys = "");
// The asset key for these fixings.
std::string history(const std::string& times, const std::string& values);

std::string job_text(const Market& market, const std::vector<std::string>& trades);
// The trades share their paths, so an identity between payoffs holds to rounding.
std::vector<TradeResult> price_all(const Market& market, const std::vector<std::string>& trades);
Estimate price_one(const Market& market, const std::string& trade);
// The problems of a job that is bad input, a line each; empty for a good one.
std::string problems_of(const Market& market, const std::string& trade);

// Within 4 standard errors, plus `rounding`.
testing::AssertionResult matches(const Estimate& found, double expected, double rounding = 1e-10);

}  // namespace pathfold::test
