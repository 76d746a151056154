// The passes that turn a program into a kernel. Each takes a value and returns another.
#pragma once

#include <span>
#include <vector>

#include "program/kernel.hpp"

namespace pathfold {

// Replaces each state that never changes by its initial value, so that what depends on it can be hoisted.
Program drop_constant_states(Program program);

// Which nodes some output depends on.
std::vector<bool> live_nodes(const Program& program);

// Turns a sum with a product that nothing else reads into one operation.
Program fuse_multiply_adds(Program program);

// A program whose only nodes that no path changes are literals, and parameters and columns with offsets for details.
struct HoistedProgram {
  Program program;
  std::vector<double> constants;
  std::vector<double> table;
  int row_size = 0;
};

// Computes, in double, all that does not depend on the path.
HoistedProgram hoist(Program program);

struct Store {
  int state = 0;
  int node = 0;
};

// Orders what the stores and tallies need. What only the first arms of guards need goes into regions.
Kernel::Code schedule(const std::vector<Node>& nodes, std::span<const Store> stores, std::span<const int> tallies);

}  // namespace pathfold
