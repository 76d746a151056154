// A binomial tree as the back ends see it, and the arithmetic at one node. The host compiler and NVRTC both read it.
#pragma once

#include "core/portable.hpp"

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): the global names are the ones that NVRTC has too
#endif

namespace pathfold {

// A step adds a multiple of a neighbour to each node and leaves the values too large. They are scaled back once a
// round. A pair of steps is one step towards each side.
constexpr int kRoundPairs = 16;
constexpr int kRoundSteps = 2 * kRoundPairs;

// The width of a tree is a multiple of this, the most lanes of any processor's vector.
constexpr int kNodeGroup = 16;

// At the node at x, exercise gives level - slope * exp(x). Values are discounted to today. A call is a put on 1 / spot,
// counted in shares, so that its values are bounded too.
struct ExerciseLine {
  double level;
  double slope;
};

// One move of the backward induction.
struct TreeStage {
  enum class Kind { last_step, steps, american_steps, exercise, smooth_exercise, dividend };

  struct Steps {
    double odds;          // of moving against staying; 1 is the symmetric tree, and 0 has no volatility
    double level_growth;  // of the line's logarithms, per step back
    double slope_growth;
    double odd_shift;  // added to the slope's logarithm after an odd number of steps
  };
  // Spots are relative to the spot at the origin, which the dividend moves.
  struct Drop {
    double kept;
    double cash;
    double origin_ratio;  // after over before
    double ruined;        // the value if the dividend takes the whole spot
  };

  Kind kind;
  int pairs;
  ExerciseLine line;  // at the stage's later end
  union {
    double deviation;  // of the last step
    Steps steps;
    Drop drop;
  };

  PATHFOLD_PORTABLE bool has_steps() const { return kind == Kind::steps || kind == Kind::american_steps; }
};

// Node j lies at x = (j - origin) * spacing, at all times. Nodes that no path is likely to reach are left out.
struct Tree {
  double spacing;
  int nodes;
  int origin;
  int first_stage;
  int stages;
  bool is_call;

  PATHFOLD_PORTABLE double position(int node) const { return (node - origin) * spacing; }
};

// Today's values at the origin and its neighbours.
struct TreeTop {
  double below;
  double origin;
  double above;
};

// A line in terms of a node's excess, expm1(x): close nodes keep their digits in single precision.
template <class Real>
struct RoundedLine {
  Real at_origin;
  Real per_excess;

  PATHFOLD_PORTABLE explicit RoundedLine(ExerciseLine line)
      : at_origin(static_cast<Real>(line.level - line.slope)), per_excess(static_cast<Real>(-line.slope)) {}
};

// The line after one step of each round, as large as the values are by then.
class RoundLine {
 public:
  RoundLine() = default;
  // `step` counts from 1.
  PATHFOLD_PORTABLE RoundLine(const TreeStage& stage, double odds, int step) {
    const double swelling = ::log1p(odds);
    const TreeStage::Steps& steps = stage.steps;
    line_ = {stage.line.level * ::exp(step * (steps.level_growth + swelling)),
             stage.line.slope * ::exp(step * (steps.slope_growth + swelling) + (step % 2) * steps.odd_shift)};
    growth_ = {::exp(kRoundSteps * steps.level_growth), ::exp(kRoundSteps * steps.slope_growth)};
  }

  PATHFOLD_PORTABLE ExerciseLine next_round() {
    const ExerciseLine line = line_;
    line_ = {line.level * growth_.level, line.slope * growth_.slope};
    return line;
  }

 private:
  ExerciseLine line_{};
  ExerciseLine growth_{};
};

// A factor in two parts, as the error of one float would add up over the rounds.
template <class Real>
struct Shrinkage {
  Real high;
  Real low;
};

// Counts down the rounds of a stage. Between them the values are left at a scale that keeps changing: at a fixed one,
// single precision would repeat its rounding errors wherever the values change slowly.
template <class Real>
class Rounds {
 public:
  PATHFOLD_PORTABLE explicit Rounds(const TreeStage& stage)
      : odds_(static_cast<Real>(stage.steps.odds)), pairs_left_(stage.pairs), undoing_(1 / swelling()) {}

  PATHFOLD_PORTABLE Real odds() const { return odds_; }
  // Of the present round; 0 after the last.
  PATHFOLD_PORTABLE int pairs() const { return pairs_left_ < kRoundPairs ? pairs_left_ : kRoundPairs; }
  PATHFOLD_PORTABLE RoundedLine<Real> scaled(ExerciseLine line) const {
    return RoundedLine<Real>({line.level * scale_, line.slope * scale_});
  }

  // Ends the round. After the last, the values are back at their true size.
  PATHFOLD_PORTABLE Shrinkage<Real> finish() {
    constexpr double kScaleGrowth = 1.3247179572447460;
    const double change = scale_ < 1 ? kScaleGrowth : kScaleGrowth / 2;
    double factor = undoing_ * change;
    if (pairs_left_ <= kRoundPairs) factor = 1 / (swelling() * scale_);
    scale_ *= change;
    pairs_left_ -= pairs();
    const auto high = static_cast<Real>(factor);
    return {high, static_cast<Real>(factor - high)};
  }

 private:
  PATHFOLD_PORTABLE double swelling() const {
    double product = 1;
    for (int i = 0; i < pairs(); ++i) product *= (1.0 + odds_) * (1.0 + odds_);
    return product;
  }

  Real odds_;
  int pairs_left_;
  double undoing_;  // of a whole round's swelling
  double scale_ = 1;
};

// Black's formula, which takes the payoff's kink off the tree.
PATHFOLD_PORTABLE double value_before_last_step(double strike, double forward, double deviation) {
  if (!(deviation > 0 && strike > 0 && forward > 0)) return strike > forward ? strike - forward : 0;
  constexpr double kRootHalf = 0.70710678118654752;
  const double middle = ::log(forward / strike) / deviation;
  return (strike * ::erfc(kRootHalf * (middle - deviation / 2)) -
          forward * ::erfc(kRootHalf * (middle + deviation / 2))) /
         2;
}

// A sum over nodes misses the integral of max(gain, 0) by an amount that swings with the kink's place between two
// nodes. This is one node's share of the first two Euler-Maclaurin terms, which take the swing away.
template <class Real>
PATHFOLD_PORTABLE Real kink_correction(Real gain, Real neighbours_gain) {
  if ((gain > 0) == (neighbours_gain > 0)) return 0;
  const Real rise = gain > 0 ? gain - neighbours_gain : neighbours_gain - gain;
  const Real nearness = neighbours_gain / (neighbours_gain - gain);
  return rise * nearness * (2 * nearness * nearness - 1) / 12;
}

template <class Real>
PATHFOLD_PORTABLE Real value_with_exercise(const Tree& tree, const TreeStage& stage, const Real* values,
                                           const Real* excess, int node) {
  const RoundedLine<Real> line(stage.line);
  const auto payoff = [&](int at) { return line.at_origin + line.per_excess * excess[at]; };
  const auto gain = [&](int at) { return payoff(at) - values[at]; };
  const Real value = gain(node) > 0 ? payoff(node) : values[node];
  if (stage.kind == TreeStage::Kind::exercise || node == 0 || node == tree.nodes - 1) return value;
  return value + kink_correction(gain(node), gain(node - 1)) + kink_correction(gain(node), gain(node + 1));
}

// The cubic through the four nodes nearest to `place`. Outside the tree it is the value at the edge.
template <class Real>
PATHFOLD_PORTABLE double value_between_nodes(const Tree& tree, const Real* values, double place) {
  const double inside = ::fmin(::fmax(place, 0.0), tree.nodes - 1.0);
  const int second = static_cast<int>(::fmin(::fmax(inside, 1.0), tree.nodes - 3.0));
  const double t = inside - second;
  const Real* four = values + second - 1;
  return t * (t - 1) * ((t + 1) * four[3] - (t - 2) * four[0]) / 6 +
         (t + 1) * (t - 2) * ((t - 1) * four[1] - t * four[2]) / 2;
}

// Below the tree's lowest spot the value is linear in the spot.
template <class Real>
PATHFOLD_PORTABLE double value_before_dividend(const Tree& tree, const TreeStage::Drop& drop, const Real* values,
                                               int node) {
  const double side = tree.is_call ? -1 : 1;
  const double before = ::exp(side * tree.position(node));
  const double after = drop.kept * before - drop.cash;
  if (after <= 0) return drop.ruined;
  const double place = tree.origin + side * ::log(after) / tree.spacing;
  const double value = value_between_nodes(tree, values, place);
  if (tree.is_call) return value * drop.origin_ratio * after / before;
  return place < 0 ? drop.ruined + (value - drop.ruined) * ::exp(place * tree.spacing) : value;
}

// A node's value before any stage that has no steps, from all values after it.
template <class Real>
PATHFOLD_PORTABLE Real value_before(const Tree& tree, const TreeStage& stage, const Real* values, const Real* excess,
                                    int node) {
  if (stage.kind == TreeStage::Kind::last_step) {
    const double forward = stage.line.slope + stage.line.slope * excess[node];
    return static_cast<Real>(value_before_last_step(stage.line.level, forward, stage.deviation));
  }
  if (stage.kind == TreeStage::Kind::dividend) {
    return static_cast<Real>(value_before_dividend(tree, stage.drop, values, node));
  }
  return value_with_exercise(tree, stage, values, excess, node);
}

}  // namespace pathfold
