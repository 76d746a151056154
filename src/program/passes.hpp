// The passes that turn a program into a kernel. Each takes a value and returns another.
#pragma once

#include <span>
#include <vector>

#include "program/kernel.hpp"

namespace pathfold {

// Replaces each state that never changes by its initial value, so that what depends on it can be hoisted.
Program drop_constant_states(Program program);

// Keeps one of the states that are equal on every step, and of the nodes that then are.
Program merge_equal_states(Program program);

// Replaces each guard that goes one way on all steps, paths and elements by that arm. So the data shape the code.
Program settle_guards(Program program);

// Which nodes some output depends on.
std::vector<bool> live_nodes(const Program& program);

// Turns a sum with a product that nothing else reads into one operation.
Program fuse_multiply_adds(Program program);

struct Tables {
  std::vector<double> constants;
  std::vector<double> table;
};

// Computes, in double, all that does not depend on the path.
class Hoister {
 public:
  explicit Hoister(Program program);

  // Its only nodes that no path changes are literals, and parameters and columns with offsets for details.
  Program hoisted() const;
  int row_size() const { return row_size_; }
  // From the data and steps of `source`, which the passes turn into a program like this one.
  Tables tabulate(const Program& source) const;

 private:
  Program program_;
  std::vector<int> fixed_;  // the nodes to compute once, and on each step
  std::vector<int> stepping_;
  std::vector<std::size_t> offsets_;  // of each node's values while they are computed, and then their number
  std::vector<std::pair<int, Node>> leaves_;
  int constants_ = 0;
  int row_size_ = 0;
};

// The values of nodes that no path changes: [element], or [step][element].
std::vector<std::vector<double>> evaluate_on_host(const Program& program, std::span<const int> nodes);

struct Store {
  int state = 0;  // or the position on the tape
  int node = 0;
  Op op = Op::store;  // or `record`; these come first
};

// Orders what the stores and tallies need. What only the first arms of guards need goes into regions.
Kernel::Code schedule(const std::vector<Node>& nodes, std::span<const Store> stores, std::span<const int> tallies);

}  // namespace pathfold
