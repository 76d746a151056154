// Black-Scholes values that share no code with the pricer.
#pragma once

#include <cmath>
#include <numbers>

#include "harness.hpp"
#include "support/smiles.hpp"

namespace pathfold::test {

inline double log_drift(const Market& m) { return m.rate - m.yield - m.vol * m.vol / 2; }

// E (sign (X - strike))+ for a lognormal X with this mean, whose logarithm has this variance.
inline double black(double sign, double mean, double strike, double variance) {
  return black_call(mean, strike, variance) - (sign > 0 ? 0 : mean - strike);
}

inline double vanilla(const Market& m, double sign, double strike, double t) {
  return std::exp(-m.rate * t) * black(sign, m.spot * std::exp((m.rate - m.yield) * t), strike, m.vol * m.vol * t);
}

inline double digital(const Market& m, double sign, double strike, double t) {
  return std::exp(-m.rate * t) *
         gaussian_cdf(sign * (std::log(m.spot / strike) + log_drift(m) * t) / (m.vol * std::sqrt(t)));
}

// The knock-out of a payoff that is zero beyond the barrier, from its value without one, by reflection.
template <class Price>
double knocked_out(const Market& m, double barrier, Price without_barrier) {
  Market image = m;
  image.spot = barrier * barrier / m.spot;
  return without_barrier(m) - std::pow(barrier / m.spot, 2 * log_drift(m) / (m.vol * m.vol)) * without_barrier(image);
}

// Pays 1 at t if the spot has not touched the level.
inline double no_touch(const Market& m, double level, double t) {
  return knocked_out(m, level, [&](const Market& at) { return digital(at, level < m.spot ? 1 : -1, level, t); });
}

// The same for two levels, by expanding in the eigenfunctions of the interval.
inline double double_no_touch(const Market& m, double lower, double upper, double t) {
  const double width = std::log(upper / lower);
  const double x = std::log(m.spot / lower);
  const double tilt = log_drift(m) / (m.vol * m.vol);
  double sum = 0;
  for (int k = 1; k <= 400; ++k) {
    const double wave = k * std::numbers::pi / width;
    const double rate = wave * wave + tilt * tilt;
    const double integral = wave * (1 - (k % 2 == 0 ? 1 : -1) * std::exp(tilt * width)) / rate;
    sum += 2 / width * std::sin(wave * x) * integral * std::exp(-rate * m.vol * m.vol * t / 2);
  }
  return std::exp(-m.rate * t - tilt * x) * sum;
}

// Simpson's rule.
template <class Function>
double integral(double from, double to, Function f) {
  constexpr int kPanels = 2000;
  const double h = (to - from) / kPanels;
  double sum = 0;
  for (int i = 0; i < kPanels; ++i) sum += f(from + i * h) + 4 * f(from + (i + 0.5) * h) + f(from + (i + 1) * h);
  return sum * h / 6;
}

}  // namespace pathfold::test
