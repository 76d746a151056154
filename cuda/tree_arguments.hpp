// What the host passes to the kernel that rolls back binomial trees. The host compiler and NVRTC both read it.
#pragma once

#include "cuda/launch_arguments.hpp"
#include "exec/tree.hpp"

namespace pathfold {

constexpr int kTreeLanes = 32;
constexpr int kTreesPerBlock = kBlockThreads / kTreeLanes;

// A tree works in this many rows of its own width: its values, a spare row, and each node's excess.
constexpr int kTreeRows = 3;

// The work of one warp.
struct TreeSlot {
  int tree;
  int first_number;  // of its rows
};

struct TreeArguments {
  const Tree* trees;
  const TreeStage* stages;
  const TreeSlot* slots;
  int slot_count;
  void* rows;
  TreeTop* tops;  // by tree
};

}  // namespace pathfold
