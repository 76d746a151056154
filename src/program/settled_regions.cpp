// Removes the regions that a kernel's own data always enters, or never does.
#include <algorithm>
#include <numeric>
#include <set>
#include <span>

#include "program/kernel.hpp"

namespace pathfold {
namespace {

bool is_always(const Kernel& kernel, const Node& leaf, double value) {
  const bool is_column = leaf.op == Op::column;
  if (!is_column && leaf.op != Op::parameter) return false;
  const std::span data(is_column ? kernel.table : kernel.constants);
  for (std::size_t first = leaf.detail; first < data.size(); first += is_column ? kernel.row_size : data.size()) {
    if (std::ranges::count(data.subspan(first, leaf.width), value) < leaf.width) return false;
  }
  return true;
}

void settle_conditions(const Kernel& kernel, Kernel::Code& code) {
  std::set<int> conditions;
  for (const Node& node : code) {
    if (node.op == Op::enter) conditions.insert(node.args[0]);
  }
  for (const Node& node : code) {
    if (node.op == Op::lookup || node.op == Op::triangular) conditions.erase(node.args[0]);  // it needs an address
  }
  for (const int position : conditions) {
    Node& condition = code[position];
    for (const double value : {0, 1}) {
      if (is_always(kernel, condition, value))
        condition = {.op = Op::literal, .width = condition.width, .literal = value};
    }
  }
}

// Gives the instructions that are dropped. The readers of each dropped guard read its arm.
std::vector<bool> dissolve_regions(Kernel::Code& code) {
  std::vector<bool> is_dropped(code.size());
  std::vector<int> replacement(code.size());
  std::iota(replacement.begin(), replacement.end(), 0);
  std::vector<int> open;
  for (int i = 0; i < std::ssize(code); ++i) {
    for (int& operand : code[i].operands()) operand = replacement[operand];
    if (code[i].op == Op::enter) open.push_back(i);
    if (code[i].op != Op::leave) continue;
    const int enter = open.back();
    open.pop_back();
    const Node& condition = code[code[enter].args[0]];
    if (condition.op != Op::literal) continue;
    const bool is_entered = condition.literal != 0;
    const auto arm_of = [&](const Node& guard) { return replacement[guard.args[is_entered ? 1 : 2]]; };
    // Only a guard can spread one number over the paths.
    const auto differs_by_path = [&](const Node& guard) { return code[arm_of(guard)].varies == Varies::by_path; };
    if (!std::ranges::all_of(std::span(code).subspan(i + 1, code[i].detail), differs_by_path)) continue;

    is_dropped[enter] = is_dropped[i] = true;
    if (!is_entered) std::fill(is_dropped.begin() + enter, is_dropped.begin() + i, true);
    for (int position = i + 1; position <= i + code[i].detail; ++position) {
      Node& guard = code[position];
      const int arm = arm_of(guard);
      guard.op = Op::select;
      guard.args[1] = guard.args[2] = arm;
      // A state is copied, since it may be stored before the guard's last reader.
      if (code[arm].op != Op::state && code[arm].width == guard.width) replacement[position] = arm;
    }
  }
  return is_dropped;
}

// Also drops what only the dropped instructions read.
Kernel::Code without(const Kernel::Code& code, const std::vector<bool>& is_dropped) {
  std::vector<bool> is_needed(code.size());
  for (std::size_t i = code.size(); i-- > 0;) {
    const Op op = code[i].op;
    const bool must_stay = is_effect(op) || op == Op::store || op == Op::enter || op == Op::leave || op == Op::guard;
    if (is_dropped[i] || !(must_stay || is_needed[i])) continue;
    is_needed[i] = true;
    for (const int operand : code[i].operands()) is_needed[operand] = true;
  }
  Kernel::Code kept;
  std::vector<int> moved(code.size());
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (!is_needed[i]) continue;
    moved[i] = static_cast<int>(kept.size());
    for (int& operand : kept.emplace_back(code[i]).operands()) operand = moved[operand];
  }
  return kept;
}

}  // namespace

Kernel with_settled_regions(const Kernel& kernel) {
  Kernel result = kernel;
  for (Kernel::Code* code : {&result.step, &result.finish, &result.back}) {
    settle_conditions(kernel, *code);
    const std::vector<bool> is_dropped = dissolve_regions(*code);
    *code = without(*code, is_dropped);
  }
  return result;
}

}  // namespace pathfold
