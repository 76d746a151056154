// Fits a smooth, arbitrage-free smile to one expiry's quotes, on top of the smile of the expiry before.
#pragma once

#include <cstddef>
#include <span>

#include "market/smile.hpp"

namespace pathfold {

// A fitted smile keeps the density ratio above this, which bounds the local variance.
constexpr double kLeastDensityRatio = 0.005;
// A total variance below this is none.
constexpr double kNoVariance = 1e-14;

struct SmileQuote {
  double k = 0;
  double variance = 0;
  double rounding = 0;  // how far the true variance may be from the quoted one
  double limit = 0;     // how far the fit may be from it
  std::size_t strike = 0;
};

struct SmileFit {
  Smile smile;
  bool is_sound = true;  // free of arbitrage, and within the limit of every quote
  std::size_t worst_strike = 0;
};

// `quotes` are not empty and increase in k. A wing does not rise above the `later` expiry's quotes.
SmileFit fit_smile(const SmileGrid& grid, const Smile& earlier, std::span<const SmileQuote> quotes,
                   std::span<const SmileQuote> later);

// The smoothest change of a smile that moves the variance of each quote by its entry of `changes`.
Smile smile_change(const SmileGrid& grid, std::span<const SmileQuote> quotes, std::span<const double> changes);

// The total variance of the quote nearest to the forward.
double central_variance(std::span<const SmileQuote> quotes);

}  // namespace pathfold
