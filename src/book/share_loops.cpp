#include <algorithm>
#include <unordered_map>

#include "book/sharing.hpp"
#include "core/bytes.hpp"

namespace pathfold {
namespace {

// Each costs a number on every path of the buffer.
constexpr int kMostLoopSlots = 1 << 16;

bool can_share_loop(const Kernel& kernel) {
  const auto is_array_state = [](const Node& node) { return node.op == Op::state && node.width > 1; };
  return !kernel.step.empty() && std::ranges::count(kernel.step, Op::tally, &Node::op) == 0 &&
         std::ranges::none_of(kernel.finish, is_array_state);
}

std::vector<int> states_at_finish(const Kernel& kernel) {
  std::vector<int> states;
  for (const Node& node : kernel.finish) {
    if (node.op == Op::state && std::ranges::count(states, node.detail) == 0) states.push_back(node.detail);
  }
  return states;
}

// The loop alone, with those states as its outputs.
Kernel loop_part(Kernel kernel, std::span<const int> states) {
  kernel.finish = {{.op = Op::literal, .literal = 1}};
  kernel.outputs = 0;
  for (const int state : states) {
    const int value = static_cast<int>(kernel.finish.size());
    kernel.finish.push_back({.op = Op::state, .varies = Varies::by_path, .detail = state});
    kernel.finish.push_back({.op = Op::literal, .literal = static_cast<double>(kernel.outputs++)});
    kernel.finish.push_back({.op = Op::tally, .varies = Varies::by_path, .args = {0, value, value + 1}});
  }
  return kernel;
}

// The finish alone. It reads those states from the slots that follow the row's constants.
Kernel finish_part(const Kernel& whole, std::span<const int> states) {
  Kernel kernel{.index_lists = whole.index_lists, .outputs = whole.outputs};
  const int count = static_cast<int>(states.size());
  for (int i = 0; i < count; ++i) {
    kernel.finish.push_back(
        {.op = Op::parameter, .varies = Varies::by_job, .detail = static_cast<int>(whole.constants.size()) + i});
  }
  for (Node node : whole.finish) {
    for (int& operand : node.operands()) operand += count;
    if (node.op == Op::state) {
      const auto slot = static_cast<int>(std::ranges::find(states, node.detail) - states.begin());
      node = {.op = Op::read, .varies = Varies::by_path, .args = {slot, -1, -1}};
    }
    kernel.finish.push_back(node);
  }
  return kernel;
}

// For each row, the first one whose loop has the same data.
std::vector<int> first_with_same_loop(const RowList& list, const RowProgram& program) {
  std::vector<int> offsets;
  for (const Kernel::Code* code : {&list.kernel.init, &list.kernel.step}) {
    for (const Node& node : *code) {
      for (int i = 0; node.op == Op::parameter && i < node.width; ++i) offsets.push_back(node.detail + i);
    }
  }
  std::unordered_map<std::string, int> known;
  std::vector<int> firsts;
  for (const Row& row : list.rows) {
    std::string key = pack(row.table, row.steps);
    for (const int offset : offsets) pack_into(key, program.constants[row.constants + offset]);
    firsts.push_back(known.try_emplace(std::move(key), firsts.size()).first->second);
  }
  return firsts;
}

}  // namespace

std::vector<RowList> share_loops(std::vector<RowList>& lists, RowProgram& program) {
  const int end_slot = program.slots + kMostLoopSlots;
  std::vector<RowList> all_loops;
  std::vector<RowList> rewritten;
  for (RowList& list : lists) {
    if (!can_share_loop(list.kernel)) {
      rewritten.push_back(std::move(list));
      continue;
    }
    const std::vector<int> states = states_at_finish(list.kernel);
    const std::vector<int> firsts = first_with_same_loop(list, program);
    std::vector<int> users(firsts.size());
    for (const int first : firsts) ++users[first];

    RowList loops{loop_part(list.kernel, states)};
    RowList finishes{finish_part(list.kernel, states)};
    RowList unshared{list.kernel};
    std::unordered_map<int, int> first_slots;
    for (int i = 0; i < std::ssize(list.rows); ++i) {
      Row row = list.rows[i];
      if (users[i] > 1 && program.slots < end_slot) {
        loops.rows.emplace_back(row).first_output = first_slots[i] = program.slots;
        loops.trades.push_back(-1);
        program.slots += static_cast<int>(states.size());
      }
      const auto shared = first_slots.find(firsts[i]);
      if (shared != first_slots.end()) {
        row.steps = 0;
        for (int k = 0; k < std::ssize(states); ++k) {
          program.constants[row.constants + list.kernel.constants.size() + k] = shared->second + k;
        }
      }
      RowList& taker = shared != first_slots.end() ? finishes : unshared;
      taker.rows.push_back(row);
      taker.trades.push_back(list.trades[i]);
    }
    if (!loops.rows.empty()) all_loops.push_back(std::move(loops));
    if (!finishes.rows.empty()) rewritten.push_back(std::move(finishes));
    if (!unshared.rows.empty()) rewritten.push_back(std::move(unshared));
  }
  lists = std::move(rewritten);
  return all_loops;
}

}  // namespace pathfold
