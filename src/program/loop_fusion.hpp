// Groups a kernel's array instructions into loops, so that most arrays never exist in memory.
#pragma once

#include <vector>

#include "program/kernel.hpp"

namespace pathfold {

constexpr int kNoLoop = -1;

// By instruction. One that is in no loop runs before the loop that is open at its position, unless it ends that loop.
struct LoopPlan {
  std::vector<int> loop;
  std::vector<bool> ends_open_loop;
  std::vector<bool> is_stored;  // an array that is read outside its own loop
};

LoopPlan fuse_loops(const Kernel::Code& code);

inline bool reads_whole_arrays(Op op) { return op == Op::gather || op == Op::concat || op == Op::triangular; }

// How often an instruction's loop runs.
int loop_length(const Kernel::Code& code, int position);

}  // namespace pathfold
