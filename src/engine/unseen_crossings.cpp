#include "engine/unseen_crossings.hpp"

#include <cmath>

namespace pathfold {
namespace {

// With more paths beyond the boundary, a hundred cross it.
constexpr double kFewPathsBeyond = 500;
// If a run has seen none, its interval then holds three.
constexpr double kCrossingsInError = 1.5;

void widen(Estimate& estimate, double added_error) {
  const double before = estimate.std_error;
  const double quantile = before > 0 ? (estimate.high - estimate.low) / (2 * before) : 2;
  estimate.std_error = std::hypot(before, added_error);
  estimate.low -= quantile * (estimate.std_error - before);
  estimate.high += quantile * (estimate.std_error - before);
}

}  // namespace

void UnseenCrossings::allow_for(const TradeResult& trade, GreekResult& greek, double crossing) {
  // Exact for a payoff with two values, of which one is rare. Importance sampling is in these moments already.
  const double kurtosis = trade.price.excess_kurtosis + 3;
  const double jump = trade.price.std_dev * std::sqrt(kurtosis);
  if (crossing == 0 || !(samples_ / kurtosis < kFewPathsBeyond)) return;
  const double added_error = kCrossingsInError * jump * crossing / samples_;
  widen(greek.value, added_error);
  added_variances_[greek.name()] += std::pow(trade.quantity * added_error, 2);
}

void UnseenCrossings::allow_for(GreekResult& total) const {
  const auto added = added_variances_.find(total.name());
  if (added != added_variances_.end()) widen(total.value, std::sqrt(added->second));
}

}  // namespace pathfold
