// Black's formula and an arbitrage-free surface of implied volatilities, as independent judges.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

namespace pathfold::test {

inline double gaussian_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

// Undiscounted.
inline double black_call(double forward, double strike, double variance) {
  if (variance <= 0) return std::max(forward - strike, 0.0);
  const double deviation = std::sqrt(variance);
  const double d1 = std::log(forward / strike) / deviation + deviation / 2;
  return forward * gaussian_cdf(d1) - strike * gaussian_cdf(d1 - deviation);
}

// Gatheral and Jacquier's surface. It is free of arbitrage if eta (1 + |rho|) <= 2. k is log(strike / forward).
struct Ssvi {
  double atm_vol = 0.22;
  double rho = -0.6;
  double eta = 1;

  double vol(double time, double k) const {
    const double theta = atm_vol * atm_vol * time;
    const double x = eta * k / std::sqrt(theta * (1 + theta));
    return atm_vol * std::sqrt((1 + rho * x + std::sqrt((x + rho) * (x + rho) + 1 - rho * rho)) / 2);
  }

  // The local variance, from differences of call prices.
  double dupire(double time, double k) const {
    const auto call = [this](double t, double strike) {
      return black_call(1, strike, std::pow(vol(t, std::log(strike)), 2) * t);
    };
    const double strike = std::exp(k);
    const double h = 1e-4;
    return h * (call(time + h, strike) - call(time - h, strike)) /
           (strike * strike * (call(time, strike + h) - 2 * call(time, strike) + call(time, strike - h)));
  }
};

}  // namespace pathfold::test
