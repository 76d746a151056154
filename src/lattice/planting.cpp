// The stages of an option's trees.
#include <algorithm>
#include <cmath>

#include "lattice/outline.hpp"
#include "lattice/trees.hpp"

namespace pathfold {
namespace {

using StageKind = TreeStage::Kind;

// The steps of one stretch in one tree. Each moves by one node or stays; they go up and down in turn.
struct Stride {
  int pairs = 0;
  double odds = 0;
  double log_mean_up = 0;  // of exp(x) over a step
  double log_mean_down = 0;
  double origin_at_end = 0;  // before any dividend

  double log_mean() const { return log_mean_up + log_mean_down; }
};

// The chance of moving gives the stretch its exact variance.
Stride stride_for(double variance, int pairs, double spacing) {
  const double fullness = 2 * variance / (pairs * spacing * spacing);
  const double chance = fullness / (2 + 2 * std::sqrt(1 - fullness));
  return {pairs, chance / (1 - chance), std::log1p(chance * std::expm1(spacing)),
          std::log1p(chance * std::expm1(-spacing))};
}

class TreePlanter {
 public:
  TreePlanter(const LatticeTask& task, const LatticeMarket& market, const Outline& outline, int halvings,
              Forest& forest)
      : task_(task),
        market_(market),
        outline_(outline),
        forest_(forest),
        spacing_(outline.spacing * std::sqrt(1 << halvings)) {
    // The origin moves so that the forward is exact. So no chance leaves [0, 1], however small the volatility.
    double origin = task.spot;
    for (const Stretch& stretch : outline.stretches) {
      Stride stride =
          stride_for(stretch.variance, stretch.coarsest_pairs << (kTreesPerOption - 1 - halvings), spacing_);
      const double carry = over(market.rate, stretch) - over(market.yield, stretch);
      stride.origin_at_end = origin * std::exp(carry + (task.is_call ? 1 : -1) * stride.pairs * stride.log_mean());
      origin = stretch.dividend ? stretch.origin_after : stride.origin_at_end;
      strides_.push_back(stride);
    }
  }

  void plant() {
    const int first_stage = static_cast<int>(forest_.stages.size());
    for (std::size_t i = strides_.size(); i-- > 0;) add_stretch(i);
    const int below = nodes_within(task_.is_call ? outline_.reach_up : outline_.reach_down);
    const int above = nodes_within(task_.is_call ? outline_.reach_down : outline_.reach_up);
    forest_.trees.push_back({.spacing = spacing_,
                             .nodes = (below + above + kNodeGroup) / kNodeGroup * kNodeGroup,
                             .origin = below,
                             .first_stage = first_stage,
                             .stages = static_cast<int>(forest_.stages.size()) - first_stage,
                             .is_call = task_.is_call});
  }

 private:
  static double over(const Curve& curve, const Stretch& stretch) { return curve.integral(stretch.start, stretch.end); }

  int nodes_within(double reach) const {
    constexpr double kFewest = 12;
    return static_cast<int>(std::ceil(std::fmax(reach / spacing_, kFewest)));
  }

  double delay() const { return task_.payment - task_.maturity; }

  ExerciseLine line_at(double time, double payment, double origin) const {
    if (task_.is_call) {
      const double shares = std::exp(-market_.rate.integral(time, payment) - market_.yield.integral(time));
      return {shares, shares * task_.strike / origin};
    }
    const double discount = std::exp(-market_.rate.integral(payment)) / tree_unit(task_, origin);
    return {discount * task_.strike, discount * origin};
  }

  // The correction of a kink holds once the spot has spread over several nodes.
  bool is_spread_at(double time) const { return market_.variance.integral(time) >= spacing_ * spacing_; }
  bool spans_nodes(double variance) const { return 8 * variance >= spacing_ * spacing_; }

  void add_stretch(std::size_t index) {
    const Stretch& stretch = outline_.stretches[index];
    const Stride& stride = strides_[index];
    const bool is_last = index + 1 == strides_.size();
    const bool is_spread = is_spread_at(stretch.end);
    TreeStage steps = steps_of(stretch, stride);
    if (is_last && !stretch.dividend && (spans_nodes(stretch.variance / stride.pairs) || !is_spread)) {
      take_last_pair_by_formula(steps, stretch, stride);
    } else {
      if (is_last) add({.kind = StageKind::last_step});
      if (stretch.payment) {
        const double origin = stretch.dividend ? stretch.origin_after : stride.origin_at_end;
        add_exercise(line_at(stretch.end, *stretch.payment, origin),
                     is_spread && (is_last || spans_nodes(outline_.stretches[index + 1].variance)));
      }
      if (stretch.dividend) add_dividend(stretch, stride);
      if (stretch.dividend && stretch.is_american && task_.is_call) add_exercise(steps.line, is_spread);
    }
    if (steps.pairs > 0) add(steps);
    if (stretch.is_american) note_exercise(line_at(stretch.start, stretch.start + delay(), 1));
  }

  TreeStage steps_of(const Stretch& stretch, const Stride& stride) const {
    const double cash_growth = market_.rate.integral(stretch.start + delay(), stretch.end + delay());
    const double share_growth = (cash_growth - over(market_.rate, stretch)) + over(market_.yield, stretch);
    const double level_growth = task_.is_call ? share_growth : cash_growth;
    const double slope_growth = task_.is_call ? cash_growth : share_growth;
    const bool pays_to_wait = level_growth <= 0 && slope_growth >= 0;
    const double count = 2.0 * stride.pairs;
    return {.kind = stretch.is_american && !pays_to_wait ? StageKind::american_steps : StageKind::steps,
            .pairs = stride.pairs,
            .line = line_at(stretch.end, stretch.end + delay(), stride.origin_at_end),
            .steps = {stride.odds, level_growth / count, slope_growth / count + stride.log_mean() / 2,
                      (stride.log_mean_down - stride.log_mean_up) / 2}};
  }

  void take_last_pair_by_formula(TreeStage& steps, const Stretch& stretch, const Stride& stride) {
    note_exercise(steps.line);
    add({.kind = StageKind::last_step,
         .line = {steps.line.level, steps.line.slope * std::exp(stride.log_mean())},
         .deviation = std::sqrt(stretch.variance / stride.pairs)});
    --steps.pairs;
    steps.line.level *= std::exp(2 * steps.steps.level_growth);
    steps.line.slope *= std::exp(2 * steps.steps.slope_growth);
    if (steps.kind == StageKind::american_steps) add_exercise(steps.line, false);
  }

  void add_exercise(ExerciseLine line, bool is_smoothed) {
    note_exercise(line);
    add({.kind = is_smoothed ? StageKind::smooth_exercise : StageKind::exercise, .line = line});
  }

  void add_dividend(const Stretch& stretch, const Stride& stride) {
    const Dividend dividend = stretch.dividend.value_or(Dividend{});
    const double ratio = stretch.origin_after / stride.origin_at_end;
    add({.kind = StageKind::dividend,
         .drop = {(1 - dividend.fraction) / ratio, dividend.amount / stretch.origin_after, ratio, ruined_}});
  }

  void note_exercise(ExerciseLine line) {
    if (!task_.is_call) ruined_ = std::max(ruined_, line.level);
  }
  void add(const TreeStage& stage) { forest_.stages.push_back(stage); }

  const LatticeTask& task_;
  const LatticeMarket& market_;
  const Outline& outline_;
  Forest& forest_;
  double spacing_;
  std::vector<Stride> strides_;
  double ruined_ = 0;  // the value at a spot of zero, by the stages so far
};

}  // namespace

Forest plant_trees(const LatticeTask& task) {
  Forest forest;
  if (task.maturity == 0) return forest;
  const LatticeMarket market = task.market();
  const Outline outline = make_outline(task, market);
  for (int halvings = 0; halvings < kTreesPerOption; ++halvings) {
    TreePlanter(task, market, outline, halvings, forest).plant();
  }
  return forest;
}

bool suits_single_precision(const Forest& trees) {
  constexpr double kWidestRange = 60;
  constexpr double kLargestLine = 100;
  // Rounding errors average out only if neighbours differ, and each step changes a value, by many units in the last
  // place.
  constexpr double kSmallestRise = 2e-6;
  constexpr double kSmallOdds = 0.01;
  constexpr int kMostSmallPairs = 32;
  i64 small_pairs = 0;
  for (const Tree& tree : trees.trees) {
    if (!(tree.nodes * tree.spacing < kWidestRange)) return false;
    for (const TreeStage& stage : trees.stages_of(tree)) {
      const auto [level, slope] = stage.line;
      if (!(level < kLargestLine && slope < kLargestLine) || slope * tree.spacing < kSmallestRise * level) return false;
      if (stage.has_steps() && stage.steps.odds > 0 && stage.steps.odds < kSmallOdds) small_pairs += stage.pairs;
    }
  }
  return small_pairs <= kMostSmallPairs;
}

}  // namespace pathfold
