// Finds states that are equal on every step, such as the sums of two options on one average.
#include <algorithm>
#include <map>
#include <tuple>

#include "program/passes.hpp"

namespace pathfold {
namespace {

// For each node, the first one that is equal to it if each state equals its leader.
std::vector<int> first_equal_nodes(const Program& program, const std::vector<int>& leaders) {
  std::vector<int> first(program.nodes.size());
  std::map<std::tuple<Op, int, std::array<int, 3>, int>, int> known;
  for (int i = 0; i < std::ssize(first); ++i) {
    Node node = program.nodes[i];
    first[i] = i;
    if (node.varies != Varies::by_path || is_effect(node.op)) continue;
    for (int& operand : node.operands()) operand = first[operand];
    if ((node.op == Op::add || node.op == Op::multiply) && node.args[0] > node.args[1])
      std::swap(node.args[0], node.args[1]);
    if (node.op == Op::state || node.op == Op::last_state) node.detail = leaders[node.detail];
    first[i] = known.try_emplace({node.op, node.width, node.args, node.detail}, i).first->second;
  }
  return first;
}

}  // namespace

// It takes all states that start alike for equal, and parts those whose next values then differ, until none do.
Program merge_equal_states(Program program) {
  std::vector<int> leaders(program.states.size());
  std::vector<int> first;
  for (std::size_t classes = 0;;) {
    std::map<std::array<int, 4>, int> known;
    for (int i = 0; i < std::ssize(leaders); ++i) {
      const auto [initial, next, is_backward] = program.states[i];
      const int step = next < 0 ? -1 : first.empty() ? 0 : first[next];
      leaders[i] = known.try_emplace({leaders[i], initial, step, is_backward}, i).first->second;
    }
    if (known.size() == leaders.size()) return program;
    if (known.size() == classes) break;
    classes = known.size();
    first = first_equal_nodes(program, leaders);
  }
  for (Node& node : program.nodes) {
    for (int& operand : node.operands()) operand = first[operand];
    if (node.op == Op::state || node.op == Op::last_state) node.detail = leaders[node.detail];
  }
  for (CarriedState& state : program.states) {
    state.initial = first[state.initial];
    if (state.next >= 0) state.next = first[state.next];
  }
  for (int& taped : program.taped) taped = first[taped];
  return program;
}

}  // namespace pathfold
