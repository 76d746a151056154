// Orders a graph into straight code with nested regions.
#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "program/passes.hpp"

namespace pathfold {
namespace {

class Scheduler {
 public:
  explicit Scheduler(const std::vector<Node>& nodes) : nodes_(nodes) {}

  // Emits what the roots need in the current region. Guards wait until something reads them, so that those with one
  // condition share a region. A node that two regions need, and nothing outside them, is computed in each.
  void emit_all(std::span<const int> roots) {
    std::map<int, std::vector<int>> waiting;  // by condition
    std::unordered_set<int> is_waiting;
    const auto open_region = [&](int condition) {
      const std::vector<int> members = std::move(waiting.extract(condition).mapped());
      for (const int member : members) is_waiting.erase(member);
      emit_region(condition, members);
    };
    for (const int index : missing(roots, false)) {
      const Node& node = nodes_[index];
      for (const int needed : missing(node.operands(), true)) {
        if (is_waiting.contains(needed)) open_region(nodes_[needed].args[0]);
      }
      if (is_conditional(node)) {
        waiting[node.args[0]].push_back(index);
        is_waiting.insert(index);
      } else {
        emit(index);
      }
    }
    while (!waiting.empty()) open_region(waiting.begin()->first);
  }

  int position_of(int index) const { return positions_.at(index); }
  Kernel::Code take_code() { return std::move(code_); }

 private:
  bool is_conditional(const Node& node) const {
    return (node.op == Op::guard || node.op == Op::tally || node.op == Op::accumulate) &&
           nodes_[node.args[0]].op != Op::literal;
  }

  // The roots and what they read, as far as they are not yet computed, in an order that computes operands first.
  std::set<int> missing(std::span<const int> roots, bool with_guarded_arms) const {
    std::set<int> found;
    std::vector<int> pending(roots.begin(), roots.end());
    while (!pending.empty()) {
      const int index = pending.back();
      pending.pop_back();
      if (positions_.contains(index) || !found.insert(index).second) continue;
      const Node& node = nodes_[index];
      for (int i = 0; i < operand_count(node.op); ++i) {
        if (i != 1 || with_guarded_arms || !is_conditional(node)) pending.push_back(node.args[i]);
      }
    }
    return found;
  }

  void emit_region(int condition, const std::vector<int>& members) {
    code_.push_back({.op = Op::enter, .args = {position_of(condition), -1, -1}});
    const std::size_t outside = emitted_.size();
    std::vector<int> arms;
    for (const int member : members) arms.push_back(nodes_[member].args[1]);
    emit_all(arms);

    std::vector<std::pair<int, Node>> guards;
    for (const int member : members) {
      if (nodes_[member].op == Op::guard) {
        guards.emplace_back(member, instruction_of(member));
      } else {
        code_.push_back(instruction_of(member));
      }
    }
    for (; emitted_.size() > outside; emitted_.pop_back()) positions_.erase(emitted_.back());
    code_.push_back({.op = Op::leave, .detail = static_cast<int>(guards.size())});
    for (const auto& [member, instruction] : guards) place(member, instruction);
  }

  void emit(int index) {
    Node instruction = instruction_of(index);
    if (instruction.op == Op::guard) instruction.op = Op::select;
    if (instruction.op == Op::last_state) instruction.op = Op::state;
    place(index, instruction);
  }

  Node instruction_of(int index) const {
    Node instruction = nodes_[index];
    for (int& operand : instruction.operands()) operand = position_of(operand);
    return instruction;
  }

  void place(int index, const Node& instruction) {
    positions_[index] = static_cast<int>(code_.size());
    emitted_.push_back(index);
    code_.push_back(instruction);
  }

  const std::vector<Node>& nodes_;
  Kernel::Code code_;
  std::unordered_map<int, int> positions_;  // of the nodes that the current region can read
  std::vector<int> emitted_;
};

// For each position, the first one at or after it behind which an instruction may be put: outside every region, and
// not between a region and its guards.
std::vector<int> open_positions(const Kernel::Code& code) {
  std::vector<int> open(code.size());
  int depth = 0;
  int guards_due = 0;
  for (int i = 0, first = 0; i < std::ssize(code); ++i) {
    depth += static_cast<int>(code[i].op == Op::enter) - static_cast<int>(code[i].op == Op::leave);
    guards_due = code[i].op == Op::leave ? code[i].detail : guards_due - static_cast<int>(code[i].op == Op::guard);
    if (depth > 0 || guards_due > 0) continue;
    std::fill(open.begin() + std::exchange(first, i + 1), open.begin() + i + 1, i);
  }
  return open;
}

// Each store goes as early as it can: then arrays are updated in the loop that computes them, and in place.
Kernel::Code with_stores(Kernel::Code code, std::vector<Store> stores) {
  for (Store& store : stores) {
    const Node value = code[store.node];
    if (value.op != Op::state || store.op == Op::record) continue;
    // Two states may swap, so one is copied before either is stored.
    code.push_back(
        {.op = Op::max, .varies = Varies::by_path, .width = value.width, .args = {store.node, store.node, -1}});
    store.node = static_cast<int>(code.size()) - 1;
  }
  const std::vector<int> last_use = last_uses(code);
  std::unordered_map<int, int> last_read;  // by state
  for (int i = 0; i < std::ssize(code); ++i) {
    if (code[i].op == Op::state) last_read[code[i].detail] = std::max(last_read[code[i].detail], last_use[i]);
  }
  const std::vector<int> open = open_positions(code);
  std::vector<std::vector<Store>> behind(code.size());
  for (const Store& store : stores) {
    behind[open[std::max(store.node, store.op == Op::store ? last_read[store.state] : 0)]].push_back(store);
  }

  Kernel::Code result;
  std::vector<int> moved(code.size());
  for (std::size_t i = 0; i < code.size(); ++i) {
    moved[i] = static_cast<int>(result.size());
    for (int& operand : result.emplace_back(code[i]).operands()) operand = moved[operand];
    for (const Store& store : behind[i]) {
      result.push_back({.op = store.op,
                        .varies = Varies::by_path,
                        .width = code[store.node].width,
                        .args = {moved[store.node], -1, -1},
                        .detail = store.state});
    }
  }
  return result;
}

}  // namespace

Kernel::Code schedule(const std::vector<Node>& nodes, std::span<const Store> stores, std::span<const int> tallies) {
  std::vector<int> roots(tallies.begin(), tallies.end());
  for (const Store& store : stores) roots.push_back(store.node);
  Scheduler scheduler(nodes);
  scheduler.emit_all(roots);
  std::vector<Store> placed;
  for (const Store& store : stores) placed.push_back({store.state, scheduler.position_of(store.node), store.op});
  return with_stores(scheduler.take_code(), std::move(placed));
}

}  // namespace pathfold
