// Jobs whose step bias is known in closed form, and others that have one.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string>

#include "support/pricing.hpp"

namespace pathfold::test {

inline std::string job_text(const std::string& model, const std::string& trade) {
  return fmt::format(
      "[simulation]\npaths = 2e5\n[market]\nrate = 0.03\n[asset.A]\nspot = 100\n{}\n[[trade]]\nid = 'a'\n{}\n", model,
      trade);
}

inline const std::string kHeston = "model = 'heston'\nv0 = 0.04\ntheta = 0.04\nkappa = 1.5\nxi = 0.5\nrho = -0.7";
inline const std::string kMerton = "model = 'merton'\nvol = 0.2\njump_intensity = 2\njump_mean = -0.1\njump_vol = 0.2";
inline const std::string kCall = "type = 'vanilla'\noption = 'call'\nstrike = 100\nmaturity = 1";

// Euler's scheme for dS = 2 S dt + 0.05 S dW has the mean 100 (1 + 2 / n)^n after n steps.
inline const std::string kEulerGrowth =
    job_text("model = 'custom'\n[asset.A.state.S]\ndrift = '2 * S'\ndiffusion = '0.05 * S'\nscheme = 'euler'",
             "type = 'vanilla'\noption = 'call'\nstrike = 0\nmaturity = 1");
inline const double kGrowthPrice = 100 * std::exp(2 - 0.03);
inline double euler_growth_price(double steps) { return 100 * std::pow(1 + 2 / steps, steps) * std::exp(-0.03); }

// The same with a bias that is of the size of the standard errors.
inline const std::string kEulerBlackScholes =
    job_text("model = 'custom'\n[asset.A.state.S]\ndrift = 'rate * S'\ndiffusion = '0.2 * S'\nscheme = 'euler'", kCall);
constexpr double kBlackScholesPrice = 9.413403383853016;

inline double steps_of(const Results& results) { return static_cast<double>(results.times.size() - 1); }
inline bool covers(const Estimate& estimate, double truth) { return estimate.low <= truth && truth <= estimate.high; }

}  // namespace pathfold::test
