// Small jobs for the tests of scenarios and distributions.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <string>

#include "scenarios/studies.hpp"
#include "scenarios/study_results.hpp"
#include "support/pricing.hpp"
#include "tests/products/closed_forms.hpp"

namespace pathfold::test {

// Keys are separated by semicolons, and tables follow one another.
struct StudyJob {
  std::string trades;
  std::string study;
  std::string assets = "[asset.A]; model = 'black_scholes'; spot = 100; vol = 0.2";
  std::string market = "rate = 0.05";
  std::string simulation;
  int paths = 1 << 15;
  std::map<std::string, std::string> files;

  Job job(std::vector<std::string> settings = {}) const {
    std::string text = fmt::format("[simulation]; paths = {}; {}; [market]; {}; {}; {}; {}", paths, simulation, market,
                                   assets, trades, study);
    std::ranges::replace(text, ';', '\n');
    return read_job({"job.toml", text, std::move(settings), files});
  }

  Results run(Backend& on = backend()) const { return price(job(), on); }

  // Empty for a good job.
  std::string problems() const {
    try {
      check_studies(job(), 1);
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  }
};

inline std::string trade(const std::string& id, const std::string& keys) {
  return fmt::format("[[trade]]; id = '{}'; {};", id, keys);
}

inline std::string option(const std::string& id, const std::string& kind, double strike, const std::string& more = "") {
  return trade(id, fmt::format("type = 'vanilla'; option = '{}'; strike = {}; maturity = 1; {}", kind, strike, more));
}

inline const ProfitAndLoss& profit(const Results& results, std::size_t scenario, std::size_t index = 0) {
  return results.scenarios->trades.at(scenario * results.trades.size() + index);
}

inline Estimate as_estimate(double value, double std_error) { return {.mean = value, .std_error = std_error}; }
inline Estimate as_estimate(const ProfitAndLoss& found) { return as_estimate(found.value, found.std_error); }

inline const std::string kTwoAssets =
    "[asset.A]; model = 'black_scholes'; spot = 100; vol = 0.2; [asset.B]; model = 'black_scholes'; spot = 100; vol = "
    "0.3";
inline const std::string kHestonKeys = "v0 = 0.04; kappa = 1.5; theta = 0.09; xi = 0.4; rho = -0.6";

}  // namespace pathfold::test
