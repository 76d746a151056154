// Prices any number of options on binomial trees, across the ranks.
#pragma once

#include <span>
#include <vector>

#include "exec/backend.hpp"
#include "exec/communicator.hpp"
#include "lattice/task.hpp"

namespace pathfold {

// Per unit. A figure is not finite if the market overflows a double.
struct LatticeValue {
  double price = 0;
  double bias = 0;  // an estimate of the size of the price's error
  double delta = 0;
  double gamma = 0;
  double theta = 0;  // per year
};

// Every rank calls it with the same tasks; the root gets their values, in order, and the others nothing. A value's bits
// depend on its own task alone. Greeks are differences between close nodes: ask for double precision to use them.
std::vector<LatticeValue> price_on_lattice(std::span<const LatticeTask> tasks, Precision precision, Backend& backend,
                                           Communicator& ranks);

}  // namespace pathfold
