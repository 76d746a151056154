// A table of implied volatilities, restated as options on a martingale that starts at 1, and checked row by row.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "market/curve.hpp"
#include "market/smile_fit.hpp"
#include "market/underlying.hpp"

namespace pathfold {

// Black's volatilities on the forward net of dividends, a row per time. Times and strikes are positive and increase.
struct SurfaceQuotes {
  std::vector<double> times;
  std::vector<double> strikes;
  std::vector<std::vector<double>> vols;
};

// Why one quote cannot stand.
struct QuoteFault {
  std::size_t time = 0;
  std::size_t strike = 0;
  std::string kind;  // such as "calendar arbitrage"
  std::string detail;
};

// Buehler's split of a spot that pays cash: spot = forward * (reserve + (1 - reserve) * X), where X is a positive
// martingale from 1, and the reserve is the share of the forward that the coming cash dividends are worth.
class SpotSplit {
 public:
  // Cash dividends after `horizon` are left out.
  SpotSplit(const Underlying& underlying, Curve rate, double horizon);

  // Both are taken after any dividend of that time.
  double forward(double time) const;
  double reserve(double time) const;

 private:
  // What holds from one dividend to the next.
  struct Period {
    double start = 0;
    double kept = 1;      // by proportional dividends so far
    double cash_due = 0;  // the present value of the cash to come
  };
  const Period& period_at(double time) const;

  Curve rate_;
  Curve yield_;
  std::vector<Period> periods_;
  double risky_spot_ = 0;
};

// A row of quotes on X for each time. Adds the butterfly and call-spread arbitrage within rows to `faults`.
std::vector<std::vector<SmileQuote>> martingale_quotes(const SurfaceQuotes& quotes, const SpotSplit& split,
                                                       std::vector<QuoteFault>& faults);

// The total variance of X that one quote stands for, if its vol is moved by `shift`.
double martingale_variance(const SurfaceQuotes& quotes, const SpotSplit& split, std::size_t time, std::size_t strike,
                           double shift);

}  // namespace pathfold
