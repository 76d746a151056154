// Small jobs with known prices, and the settings of each method.
#pragma once

#include <fmt/core.h>

#include <cmath>

#include "support/pricing.hpp"
#include "support/smiles.hpp"

namespace pathfold::test {

using Settings = std::vector<std::string>;

constexpr std::string_view kLognormal = R"(model = "black_scholes", vol = 0.2)";
constexpr std::string_view kHeston = R"(model = "heston", v0 = 0.04, kappa = 2, theta = 0.04, xi = 0.3, rho = -0.7)";

// Assets A and B at 100 with no rate, and trades of one year. `trades` are the keys of inline tables.
inline std::string job_text(std::string_view model, const std::vector<std::string>& trades, u64 paths = 1 << 15) {
  std::string text = fmt::format(
      "simulation = {{paths = {0}}}\nmarket = {{rate = 0, correlation = 0.5}}\n"
      "asset = {{A = {{spot = 100, {1}}}, B = {{spot = 100, {1}}}}}\ntrade = [",
      paths, model);
  for (std::size_t i = 0; i < trades.size(); ++i) text += fmt::format("{{id = {}, maturity = 1, {}}},", i, trades[i]);
  return text + "]\n";
}

inline std::string option(std::string_view type, double strike, std::string_view more = "") {
  return fmt::format(R"(type = "{}", asset = "A", option = "call", strike = {}{})", type, strike, more);
}

inline Settings simulation(Settings keys) {
  for (std::string& key : keys) key.insert(0, "simulation.");
  return keys;
}

inline double digital_call(double strike) { return gaussian_cdf(std::log(100 / strike) / 0.2 - 0.1); }

}  // namespace pathfold::test
