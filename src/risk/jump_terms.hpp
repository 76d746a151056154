// What a path's own derivative misses: the paths that an input moves across a comparison, times the jump of their
// value.
//
// A twin of the payoff runs beside it, in which every comparison that is nearly a tie goes the other way. The two
// differ by the jump. A kernel over the margin of the nearest comparison estimates how many paths lie on the boundary,
// and the derivative of that margin says how fast they cross it.
#pragma once

#include <vector>

#include "program/builder.hpp"
#include "risk/dependence.hpp"

namespace pathfold {

struct JumpSites {
  int price = 0;
  std::vector<int> comparisons;  // that the price depends on, that an input moves, and that are no seams
  bool has_other_jumps = false;  // such as a `floor`, which this method cannot measure

  bool empty() const { return comparisons.empty() && !has_other_jumps; }
};
JumpSites find_jump_sites(const Program& program, int price, const NodeSet& moves);

// One comparison, as the passes over it need it.
struct Margin {
  Value distance;  // from a tie, with a sign
  Value is_due;    // on this step; the same on all paths
  bool is_in_step = false;
};
std::vector<Margin> margins_of(Builder& builder, const JumpSites& sites);

// By comparison and element: the inverse of the margin within which a path counts as on the boundary.
using JumpWindows = std::vector<std::vector<double>>;

struct JumpTerm {
  Value term;    // its derivative is what the price's own misses
  Value visits;  // on how many steps, the finish among them, the path is within a window
};
JumpTerm add_jump_term(Builder& builder, const JumpSites& sites, const JumpWindows& windows);

}  // namespace pathfold
