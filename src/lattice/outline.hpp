// What the trees of one option share, whatever their step: the stretches between its dates, and the range of spots.
#pragma once

#include <optional>
#include <vector>

#include "lattice/task.hpp"

namespace pathfold {

// An option is priced on this many trees, each with half the steps of the one before.
constexpr int kTreesPerOption = 3;

// The time between two dates. At its end comes the dividend, if any, and then the Bermudan exercise, if any.
struct Stretch {
  double start = 0;
  double end = 0;
  double variance = 0;
  int coarsest_pairs = 0;  // of steps
  bool is_american = false;
  std::optional<Dividend> dividend;
  std::optional<double> payment;  // of an exercise at the end
  double origin_after = 0;        // the spot that the trees are centred on after the dividend
};

struct Outline {
  std::vector<Stretch> stretches;
  double spacing = 0;  // of the finest tree's nodes, in log spot
  double reach_down = 0;
  double reach_up = 0;  // from the origin, in log spot
};

// The maturity is after today.
Outline make_outline(const LatticeTask& task, const LatticeMarket& market);

}  // namespace pathfold
