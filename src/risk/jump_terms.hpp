// What a path's own derivative misses: the paths that an input moves across a comparison, times the jump of their
// value.
//
// A twin of the payoff runs beside it, in which the comparison that is nearest to a tie goes the other way. The two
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
};
JumpSites find_jump_sites(const Program& program, int price, const NodeSet& moves);

// One comparison, as the passes over it need it.
struct Margin {
  Value distance;  // from a tie, with a sign
  Value is_due;    // on this step; the same on all paths
  bool is_in_step = false;
};
std::vector<Margin> margins_of(Builder& builder, const JumpSites& sites);

// By comparison, as [element] or [step][element]: the inverse of the margin within which a path is on the boundary.
using JumpWindows = std::vector<std::vector<double>>;

// The twin also flips comparisons with up to this many times the nearest margin, so that two spellings of one boundary
// flip together. What that adds is in proportion to the margin, and the kernel extrapolates it away.
constexpr double kFlippedMargins = 3;

struct JumpTerm {
  Value term;        // its derivative is what the price's own misses
  Value visits;      // on how many steps, the finish among them, a comparison within its window matters
  Value neighbours;  // how many others are then near enough to be flipped too, apart from exact ties
  Value near_ties;   // how often two margins within a window differ only by a hair, whether or not they matter
};
JumpTerm add_jump_term(Builder& builder, const JumpSites& sites, const JumpWindows& windows);

}  // namespace pathfold
