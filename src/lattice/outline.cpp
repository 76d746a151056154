#include "lattice/outline.hpp"

#include <algorithm>
#include <cmath>

namespace pathfold {
namespace {

// Step counts are multiples of this, so that the coarsest tree has whole pairs.
constexpr int kStepUnit = 1 << kTreesPerOption;
// A path gets this many deviations away with a chance of 5e-12.
constexpr double kReachInDeviations = 7;
// Keeps the chance of a move below a half. With exact halves, single precision rounds ties the same way on every step.
constexpr double kSlack = 1.001;
// Closer nodes would leave gamma to rounding.
constexpr double kClosestSpacing = 1e-5;
// Room for the differences that give the Greeks, in spacings of the finest tree.
constexpr double kReachToday = 6;
// Below this part of the dividend and of the strike, a value is as good as linear in the spot.
constexpr double kLowestSpotShare = 1e-3;

// Only the ends are filled in, in no order.
std::vector<Stretch> dates_of(const LatticeTask& task, const LatticeMarket& market) {
  std::vector<Stretch> dates{{.end = task.maturity, .payment = task.payment}};
  for (const Dividend& dividend : market.dividends) dates.push_back({.end = dividend.time, .dividend = dividend});
  if (task.bermudan) {
    for (std::size_t i = 0; i < task.bermudan->dates.size(); ++i) {
      dates.push_back({.end = task.bermudan->dates[i], .payment = task.bermudan->payments[i]});
    }
  }
  if (!task.is_american) return dates;

  // Within a stretch, what exercise gives must change by the same factor on each step.
  const auto cut_at = [&](double time) {
    if (time > kSameTime && time >= task.american_from && time < task.maturity) dates.push_back({.end = time});
  };
  cut_at(task.american_from);
  for (const Curve* curve : {&market.rate, &market.yield, &market.variance}) {
    std::ranges::for_each(curve->knots(), cut_at);
  }
  for (const double knot : market.rate.knots()) cut_at(knot - (task.payment - task.maturity));
  return dates;
}

void merge_into(Stretch& stretch, const Stretch& same_date) {
  if (same_date.payment) stretch.payment = same_date.payment;
  if (!same_date.dividend) return;
  const Dividend first = stretch.dividend.value_or(Dividend{});
  const double kept = 1 - same_date.dividend->fraction;
  stretch.dividend = {stretch.end, first.amount * kept + same_date.dividend->amount, 1 - (1 - first.fraction) * kept};
}

std::vector<Stretch> stretches_of(const LatticeTask& task, const LatticeMarket& market) {
  std::vector<Stretch> dates = dates_of(task, market);
  std::ranges::stable_sort(dates, {}, &Stretch::end);
  std::vector<Stretch> stretches;
  for (Stretch& date : dates) {
    date.end = std::min(date.end, task.maturity);
    date.start = stretches.empty() ? 0 : stretches.back().end;
    if (!stretches.empty() && date.end <= date.start + kSameTime) {
      merge_into(stretches.back(), date);
      continue;
    }
    date.variance = market.variance.integral(date.start, date.end);
    date.is_american = task.is_american && date.start >= task.american_from - kSameTime;
    stretches.push_back(date);
  }
  return stretches;
}

// Follows the median spot and the two far ones. A cash dividend spreads them, without bound as a spot nears it.
void find_reach(Outline& outline, const LatticeTask& task, const LatticeMarket& market) {
  double median = task.spot;
  double down = kReachToday * outline.spacing;
  double up = down;
  const auto note_reach = [&] {
    outline.reach_down = std::max(outline.reach_down, down);
    outline.reach_up = std::max(outline.reach_up, up);
  };
  for (Stretch& stretch : outline.stretches) {
    const double spread = kReachInDeviations * std::sqrt(stretch.variance);
    down = std::hypot(down, spread);
    up = std::hypot(up, spread);
    note_reach();
    median *=
        std::exp(market.rate.integral(stretch.start, stretch.end) - market.yield.integral(stretch.start, stretch.end) +
                 (task.is_call ? 0.5 : -0.5) * stretch.variance);
    if (!stretch.dividend) continue;

    const Dividend& dividend = *stretch.dividend;
    const double lowest = kLowestSpotShare * std::min(dividend.amount, task.strike > 0 ? task.strike : task.spot);
    const auto after = [&](double spot) { return std::max(spot * (1 - dividend.fraction) - dividend.amount, lowest); };
    stretch.origin_after = after(median);
    down = std::log(stretch.origin_after / after(median * std::exp(-down)));
    up = std::log(after(median * std::exp(up)) / stretch.origin_after);
    median = stretch.origin_after;
    note_reach();
  }
}

}  // namespace

Outline make_outline(const LatticeTask& task, const LatticeMarket& market) {
  Outline outline{stretches_of(task, market)};
  const int units = (task.steps + kStepUnit - 1) / kStepUnit;
  const double steps = units * kStepUnit;
  const double variance = market.variance.integral(task.maturity);
  outline.spacing = std::max(kSlack * 2 * std::sqrt(variance / steps), kClosestSpacing);
  find_reach(outline, task, market);
  // Dividends may widen a tree only so far. A range that overflows gives a price that is not a number.
  const double most_nodes = std::max(4096.0, 8 * kReachInDeviations * std::sqrt(steps));
  outline.spacing = std::max(outline.spacing, (outline.reach_down + outline.reach_up) / most_nodes);

  // Steps follow the variance. American exercise also needs them where time passes with little of it.
  for (Stretch& stretch : outline.stretches) {
    const double share = std::max(variance > 0 ? stretch.variance / variance : 0,
                                  stretch.is_american ? (stretch.end - stretch.start) / task.maturity : 0);
    constexpr double kRounding = 1e-13;
    stretch.coarsest_pairs = std::max(1, static_cast<int>(std::ceil(units * share * (1 - kRounding))));
  }
  return outline;
}

}  // namespace pathfold
