#include "cpu/element_order.hpp"

#include <algorithm>

namespace pathfold {
namespace {

std::vector<int> positions_in_order(const LoopPlan& plan) {
  std::vector<int> positions;
  std::vector<int> open_loop;
  const auto end_loop = [&] {
    positions.insert(positions.end(), open_loop.begin(), open_loop.end());
    open_loop.clear();
  };
  for (int i = 0; i < std::ssize(plan.loop); ++i) {
    if (plan.ends_open_loop[i]) end_loop();
    (plan.loop[i] == kNoLoop ? positions : open_loop).push_back(i);
  }
  end_loop();
  return positions;
}

// What every element of a loop reads must outlast the whole loop.
std::vector<int> last_uses_around_loops(const ElementOrder& order) {
  std::vector<int> last_use = last_uses(order.code);
  const int size = static_cast<int>(order.code.size());
  int after_loop = size;
  for (int i = size - 1; i >= 0; --i) {
    if (i + 1 < size && order.loop[i + 1] != order.loop[i]) after_loop = i + 1;
    if (order.loop[i] == kNoLoop) continue;
    for (const int operand : order.code[i].operands()) {
      if (order.code[operand].width == 1 || reads_whole_arrays(order.code[i].op))
        last_use[operand] = std::max(last_use[operand], after_loop);
    }
  }
  return last_use;
}

}  // namespace

ElementOrder in_element_order(const Kernel::Code& code) {
  const LoopPlan plan = fuse_loops(code);
  ElementOrder order;
  std::vector<int> moved(code.size());
  for (const int position : positions_in_order(plan)) {
    moved[position] = static_cast<int>(order.code.size());
    for (int& operand : order.code.emplace_back(code[position]).operands()) operand = moved[operand];
    const bool is_in_loop = plan.loop[position] != kNoLoop;
    order.loop.push_back(is_in_loop ? moved[plan.loop[position]] : kNoLoop);
    order.is_local.push_back(is_in_loop && code[position].width > 1 && !plan.is_stored[position]);
  }
  order.last_use = last_uses_around_loops(order);
  return order;
}

}  // namespace pathfold
