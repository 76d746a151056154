#include "program/loop_fusion.hpp"

#include <algorithm>

namespace pathfold {
namespace {

bool has_effect_or_region(Op op) {
  return op == Op::store || is_effect(op) || op == Op::enter || op == Op::leave || op == Op::guard;
}

}  // namespace

int loop_length(const Kernel::Code& code, int position) {
  const Node& node = code[position];
  if (node.op == Op::reduce) return code[node.args[0]].width;
  const bool makes_own_loops = node.op == Op::triangular || node.op == Op::guard;
  return makes_own_loops || is_read_in_place(node.op) ? 1 : node.width;
}

LoopPlan fuse_loops(const Kernel::Code& code) {
  LoopPlan plan{std::vector(code.size(), kNoLoop), std::vector<bool>(code.size()), std::vector<bool>(code.size())};
  int open = kNoLoop;
  bool reads_whole_state = false;
  for (int i = 0; i < std::ssize(code); ++i) {
    const Node& node = code[i];
    const int length = loop_length(code, i);
    const auto is_unfinished = [&](int operand) {
      return plan.loop[operand] == open &&
             (length == 1 || reads_whole_arrays(node.op) || code[operand].op == Op::reduce);
    };
    const bool fits = length == 1 ? !has_effect_or_region(node.op)
                                  : open != kNoLoop && length == loop_length(code, open) &&
                                        !(node.op == Op::store && reads_whole_state);
    if (open != kNoLoop && (!fits || std::ranges::any_of(node.operands(), is_unfinished))) {
      plan.ends_open_loop[i] = true;
      open = kNoLoop;
      reads_whole_state = false;
    }
    if (length > 1) {
      if (open == kNoLoop) open = i;
      plan.loop[i] = open;
    }
    for (const int operand : node.operands()) {
      if (code[operand].width > 1 && plan.loop[operand] != plan.loop[i]) plan.is_stored[operand] = true;
      if (length > 1 && reads_whole_arrays(node.op) && code[operand].op == Op::state) reads_whole_state = true;
    }
    if (node.width > 1 && length == 1) plan.is_stored[i] = true;
  }
  return plan;
}

}  // namespace pathfold
