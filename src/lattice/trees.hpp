// Turns an option into trees for a back end, and their values today into its price and Greeks.
#pragma once

#include <span>

#include "exec/forest.hpp"
#include "lattice/pricing.hpp"

namespace pathfold {

// kTreesPerOption trees, the finest first; none if the maturity is today or past.
Forest plant_trees(const LatticeTask& task);

// False if rounding to single precision could show in the price.
bool suits_single_precision(const Forest& trees);

// `tops` are those of plant_trees(task).
LatticeValue value_from_trees(const LatticeTask& task, std::span<const Tree> trees, std::span<const TreeTop> tops,
                              Precision precision);

// The money that a value of 1 in the task's trees stands for, at a node with this spot.
inline double tree_unit(const LatticeTask& task, double spot) {
  return task.is_call ? spot : std::max(task.spot, task.strike);
}

}  // namespace pathfold
