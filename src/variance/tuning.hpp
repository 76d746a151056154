// What the root's pilot runs decided. With the job, it fixes the kernel of every rank and of every restart.
#pragma once

#include <vector>

namespace pathfold {

struct Tuning {
  // One entry for each control variate, but for the loadings, of which each has two for each asset of its trade.
  std::vector<int> control_trades;
  std::vector<int> control_kinds;
  std::vector<double> control_strikes;
  std::vector<double> control_weights;
  std::vector<double> control_loadings;

  // One entry for each trade whose paths are shifted. Only its distance from the level is weighted, and that distance
  // has a mean of about the size.
  std::vector<int> shifted_trades;
  std::vector<double> shifted_levels;
  std::vector<double> shifted_sizes;
  // The mixture that they share: the grid points between which a drift is constant, each component's share of the
  // paths, and its drifts as [component][segment][normal factor], in standard deviations of the segment.
  std::vector<int> shift_knots;
  std::vector<double> shift_shares;
  std::vector<double> shift_drifts;
  // Where jumps are rare, a second mixture that is drawn apart from the first; see jump_tilts.hpp.
  std::vector<double> jump_shares;
  std::vector<double> jump_tilts;

  // By trade, or empty: with fewer paths than this, a few of them carry the price.
  std::vector<double> paths_needed;

  // Each is {1} or empty; see BridgeFill.
  std::vector<int> plain_fill;
  std::vector<int> wide_fill;

  bool changes_kernel() const { return !control_trades.empty() || !shifted_trades.empty() || !plain_fill.empty(); }
  bool operator==(const Tuning&) const = default;
};

// Calls field(name, member) for each member, for messages and files.
void tuning_fields(auto& tuning, auto&& field) {
  field("control_trades", tuning.control_trades);
  field("control_kinds", tuning.control_kinds);
  field("control_strikes", tuning.control_strikes);
  field("control_weights", tuning.control_weights);
  field("control_loadings", tuning.control_loadings);
  field("shifted_trades", tuning.shifted_trades);
  field("shifted_levels", tuning.shifted_levels);
  field("shifted_sizes", tuning.shifted_sizes);
  field("shift_knots", tuning.shift_knots);
  field("shift_shares", tuning.shift_shares);
  field("shift_drifts", tuning.shift_drifts);
  field("jump_shares", tuning.jump_shares);
  field("jump_tilts", tuning.jump_tilts);
  field("paths_needed", tuning.paths_needed);
  field("plain_fill", tuning.plain_fill);
  field("wide_fill", tuning.wide_fill);
}

}  // namespace pathfold
