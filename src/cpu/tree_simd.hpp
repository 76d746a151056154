// The loops over the nodes of a binomial tree, compiled for several instruction sets and chosen at run time.
#pragma once

#include "exec/tree.hpp"

namespace pathfold {

// `nodes` is a multiple of kNodeGroup. The bits are the same on all instruction sets that fuse multiply-adds.
template <class Real>
struct NodeLoops {
  // out = values + odds * neighbours
  void (*step)(Real* out, const Real* values, const Real* neighbours, int nodes, Real odds) = nullptr;
  // The same, but no less than the line.
  void (*step_or_exercise)(Real* out, const Real* values, const Real* neighbours, int nodes, Real odds,
                           const Real* excess, RoundedLine<Real> line) = nullptr;
  void (*shrink)(Real* values, int nodes, Shrinkage<Real> by) = nullptr;
};

// For the best instruction set that this processor has.
void choose_node_loops(NodeLoops<float>& loops);
void choose_node_loops(NodeLoops<double>& loops);

}  // namespace pathfold
