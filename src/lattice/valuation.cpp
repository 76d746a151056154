// An option's price, error and Greeks from the tops of its trees.
#include <algorithm>
#include <array>
#include <cmath>

#include "lattice/outline.hpp"
#include "lattice/trees.hpp"

namespace pathfold {
namespace {

double rate_just_after(const Curve& curve, double time) {
  const double end = time + 1e-6;
  return curve.integral(time, end) / (end - time);
}

// An exercise today that is paid at `payment`.
class ExerciseToday {
 public:
  ExerciseToday(const LatticeTask& task, const LatticeMarket& market, double payment)
      : strike_(task.strike), per_spot_((task.is_call ? 1 : -1) * std::exp(-market.rate.integral(payment))) {}

  double at(double spot) const { return std::max(0.0, per_spot_ * (spot - strike_)); }
  double delta(double spot) const { return at(spot) > 0 ? per_spot_ : 0; }

 private:
  double strike_;
  double per_spot_;
};

LatticeValue value_at_maturity(const LatticeTask& task, const LatticeMarket& market) {
  if (task.payment < 0) return {};
  const ExerciseToday payoff(task, market, task.payment);
  return {.price = payoff.at(task.spot),
          .delta = task.is_fixed ? 0 : payoff.delta(task.spot),
          .theta = task.payment > 0 ? rate_just_after(market.rate, 0) * payoff.at(task.spot) : 0};
}

// Today's three nodes of one tree, in money, from the lowest spot.
struct ThreeNodes {
  std::array<double, 3> spots{};
  std::array<double, 3> values{};

  ThreeNodes(const LatticeTask& task, const Tree& tree, TreeTop top)
      : spots{task.spot * std::exp(-tree.spacing), task.spot, task.spot * std::exp(tree.spacing)},
        values{task.is_call ? top.above : top.below, top.origin, task.is_call ? top.below : top.above} {
    for (int i = 0; i < 3; ++i) values[i] *= tree_unit(task, spots[i]);
  }

  double price() const { return values[1]; }
  double slope(int from) const { return (values[from + 1] - values[from]) / (spots[from + 1] - spots[from]); }
  double gamma() const { return 2 * (slope(1) - slope(0)) / (spots[2] - spots[0]); }
  double delta() const { return slope(0) + gamma() * (spots[1] - spots[0]) / 2; }
};

// The error of a tree is nearly proportional to its step.
double extrapolate(double fine, double coarse) { return 2 * fine - coarse; }

// Keeps NaN, which the caller reports.
double at_least(double value, double floor) { return value < floor ? floor : value; }

}  // namespace

LatticeValue value_from_trees(const LatticeTask& task, std::span<const Tree> trees, std::span<const TreeTop> tops,
                              Precision precision) {
  const LatticeMarket market = task.market();
  if (trees.empty()) return value_at_maturity(task, market);
  static_assert(kTreesPerOption == 3);
  const ThreeNodes fine(task, trees[0], tops[0]);
  const ThreeNodes middle(task, trees[1], tops[1]);
  const ThreeNodes coarse(task, trees[2], tops[2]);
  const double rounding = precision == Precision::single ? 1e-6 : 1e-11;
  const double price = extrapolate(fine.price(), middle.price());
  const double bias = std::max({std::abs(price - extrapolate(middle.price(), coarse.price())),
                                std::abs(price - fine.price()) / 4, rounding * std::abs(price)});

  const double delay = task.payment - task.maturity;
  const ExerciseToday exercise(task, market, delay);
  const bool can_exercise = task.is_american && task.american_from == 0;
  const auto is_exercised = [&](const ThreeNodes& nodes, int i) {
    return can_exercise && nodes.values[i] < exercise.at(nodes.spots[i]) * (1 + rounding) &&
           exercise.at(nodes.spots[i]) > 0;
  };
  const double rate = rate_just_after(market.rate, 0);
  const double exercise_theta = (rate - rate_just_after(market.rate, delay)) * exercise.at(task.spot);
  if (is_exercised(fine, 1)) {
    return {.price = exercise.at(task.spot), .bias = bias, .delta = exercise.delta(task.spot), .theta = exercise_theta};
  }

  // Gamma jumps at the exercise boundary, so differences across it cannot be extrapolated.
  const ThreeNodes& wider = is_exercised(middle, 0) || is_exercised(middle, 2) ? fine : middle;
  LatticeValue value{.price = at_least(price, can_exercise ? exercise.at(task.spot) : 0),
                     .bias = bias,
                     .delta = extrapolate(fine.delta(), wider.delta()),
                     .gamma = extrapolate(fine.gamma(), wider.gamma())};
  // The pricing equation gives theta, but next to the boundary gamma is too rough for it. Theta has no jump there.
  value.theta = rate * value.price - (rate - rate_just_after(market.yield, 0)) * task.spot * value.delta -
                rate_just_after(market.variance, 0) * task.spot * (task.spot * value.gamma) / 2;
  if (is_exercised(fine, 0) || is_exercised(fine, 2)) value.theta = exercise_theta;
  return value;
}

}  // namespace pathfold
