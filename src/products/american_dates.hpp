// The dates on which a simulation stands in for continuous exercise.
#pragma once

#include <span>
#include <vector>

namespace pathfold {

// Exercise on dates comes late: with the best rule, it loses on average what a quarter of the gap between two dates
// costs a holder who waits. What waiting costs shows in the next gap, as the fall of the discounted payoff.
struct AmericanDates {
  std::vector<double> times;    // after today and before maturity
  std::vector<double> weights;  // the share of that fall to add to an exercise on each date
};

// `dividends` are times in any order. The dates include `from`, and the moments just before and after each dividend.
// `sparseness`, a power of two, widens every gap.
AmericanDates american_dates(double from, double maturity, std::span<const double> dividends, int sparseness);

}  // namespace pathfold
