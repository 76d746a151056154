// Reverse differentiation: adds to a program the way back through its steps. That gives the derivatives of one value by
// all the constants and table entries that paths read, summed over paths into numbered slots.
#pragma once

#include <vector>

#include "program/builder.hpp"
#include "risk/dependence.hpp"

namespace pathfold {

// Numbers for each path. Every thread of a CPU keeps this for a tile.
constexpr int kLongestTape = 1 << 17;

// The slots that hold the derivatives by one node that no path changes, in the order of its values.
struct SlotBlock {
  int leaf = 0;
  int first_slot = 0;
  std::vector<int> elements;  // of each step, if only these have slots
  bool is_padded = false;     // a table's first and last entry have a second slot, for the indices beyond them
};

class AdjointPass {
 public:
  // The program has no constant states. `moves` holds what any sweep will differentiate.
  AdjointPass(Builder& builder, const NodeSet& moves);

  // `objective` is a node of the finish.
  std::vector<SlotBlock> sweep(int objective, const NodeSet& moves);
  // A slot for a number of the finish itself.
  int sum_in_slot(Value value);

  std::size_t slots() const { return slots_; }

 private:
  class Sweep;

  Builder& builder_;
  std::vector<Value> recalled_;  // by node: its value on the way back
  std::size_t slots_ = 0;
};

}  // namespace pathfold
