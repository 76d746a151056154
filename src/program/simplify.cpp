// Passes that rewrite the graph.
#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "program/passes.hpp"

namespace pathfold {

Program drop_constant_states(Program program) {
  std::vector<int> replacement(program.nodes.size());
  std::iota(replacement.begin(), replacement.end(), 0);
  for (std::size_t i = 0; i < program.nodes.size(); ++i) {
    Node& node = program.nodes[i];
    if (node.op == Op::state && program.states[node.detail].next < 0 &&
        program.nodes[program.states[node.detail].initial].varies != Varies::by_path) {
      const int initial = program.states[node.detail].initial;
      // A literal may have been made after its state, and an operand must come before its reader.
      if (program.nodes[initial].op == Op::literal) {
        node = program.nodes[initial];
      } else {
        require(initial < static_cast<int>(i), "a state comes before its initial value");
        replacement[i] = initial;
      }
    }
    if (!node.operands().empty() && !always_varies(node.op)) node.varies = Varies::by_job;
    for (int& operand : node.operands()) {
      operand = replacement[operand];
      node.varies = std::max(node.varies, program.nodes[operand].varies);
    }
  }
  for (CarriedState& state : program.states) {
    if (state.next >= 0) state.next = replacement[state.next];
  }
  for (int& taped : program.taped) taped = replacement[taped];
  return program;
}

Program settle_guards(Program program) {
  std::vector<int> choices;
  std::vector<int> conditions;
  for (int i = 0; i < std::ssize(program.nodes); ++i) {
    const Node& node = program.nodes[i];
    if (node.varies != Varies::by_path || node.op != Op::guard) continue;
    if (program.nodes[node.args[0]].varies == Varies::by_path) continue;
    choices.push_back(i);
    conditions.push_back(node.args[0]);
  }
  const std::vector<std::vector<double>> values = evaluate_on_host(program, conditions);
  std::vector<int> replacement(program.nodes.size());
  std::iota(replacement.begin(), replacement.end(), 0);
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const Node& choice = program.nodes[choices[i]];
    const auto zeros = std::ranges::count(values[i], 0.0);
    const int arm = replacement[choice.args[zeros == 0 ? 1 : 2]];
    const bool fits = program.nodes[arm].width == choice.width && program.nodes[arm].varies == Varies::by_path;
    if (fits && (zeros == 0 || zeros == std::ssize(values[i]))) replacement[choices[i]] = arm;
  }
  for (Node& node : program.nodes) {
    for (int& operand : node.operands()) operand = replacement[operand];
  }
  for (CarriedState& state : program.states) {
    if (state.next >= 0) state.next = replacement[state.next];
  }
  return program;
}

std::vector<bool> live_nodes(const Program& program) {
  std::vector<bool> live(program.nodes.size());
  std::vector<int> found = program.final_tallies;
  for (const std::vector<int>* roots : {&program.step_tallies, &program.final_effects, &program.back_effects}) {
    found.insert(found.end(), roots->begin(), roots->end());
  }
  while (!found.empty()) {
    const int index = found.back();
    found.pop_back();
    if (index < 0 || live[index]) continue;
    live[index] = true;
    const Node& node = program.nodes[index];
    found.insert(found.end(), node.operands().begin(), node.operands().end());
    if (node.op == Op::state || node.op == Op::last_state) {
      found.push_back(program.states[node.detail].initial);
      found.push_back(program.states[node.detail].next);
    }
    if (node.op == Op::recall) found.push_back(program.taped[node.detail]);
  }
  return live;
}

Program fuse_multiply_adds(Program program) {
  const std::vector<bool> live = live_nodes(program);
  std::vector<int> readers(program.nodes.size());
  for (std::size_t i = 0; i < program.nodes.size(); ++i) {
    if (!live[i]) continue;
    for (const int operand : program.nodes[i].operands()) ++readers[operand];
  }
  for (const CarriedState& state : program.states) {
    if (state.next >= 0 && live[state.next]) ++readers[state.next];
  }
  for (Node& node : program.nodes) {
    for (int side = 0; side < 2 && node.op == Op::add; ++side) {
      const Node& product = program.nodes[node.args[side]];
      if (product.op == Op::multiply && product.varies == Varies::by_path && product.width == node.width &&
          readers[node.args[side]] == 1) {
        node.op = Op::multiply_add;
        node.args = {product.args[0], product.args[1], node.args[1 - side]};
      }
    }
  }
  return program;
}

}  // namespace pathfold
