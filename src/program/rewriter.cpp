#include "program/rewriter.hpp"

#include <algorithm>

namespace pathfold {

Rewriter::Rewriter(const Program& source) : source_(source), builder_(source.steps) {
  Program& program = builder_.program_ = source;
  program.nodes.clear();
  program.states.clear();
  program.step_tallies.clear();
  program.final_tallies.clear();
  for (const bool is_in_step : {false, true}) {
    for (const int node : is_in_step ? source.step_tallies : source.final_tallies) {
      const Node& target = source.nodes[source.nodes[node].args[2]];
      const double output = target.op == Op::literal ? target.literal : std::ranges::max(source.data[target.detail]);
      tallies_.push_back({node, source.nodes[node].args[1], static_cast<int>(output), is_in_step});
    }
  }
}

Rewriter::Copy Rewriter::copy(const Redraw& redraw) {
  std::vector<CarriedState>& states = builder_.program_.states;
  const int first_state = static_cast<int>(states.size());
  states.resize(states.size() + source_.states.size());

  Copy values;
  for (Node node : source_.nodes) {
    if (node.op == Op::literal || node.op == Op::tally) {
      values.emplace_back(node.literal);
      continue;
    }
    for (int& operand : node.operands()) operand = builder_.index_of(values[operand]);
    if (node.op == Op::state || node.op == Op::last_state) node.detail += first_state;
    const Value value = builder_.add(node);
    values.push_back(redraw && (node.op == Op::normal || node.op == Op::uniform) ? redraw(node, value) : value);
  }
  for (std::size_t i = 0; i < source_.states.size(); ++i) {
    const auto [initial, next, is_backward] = source_.states[i];
    states[first_state + i] = {builder_.index_of(values[initial]), next < 0 ? -1 : builder_.index_of(values[next])};
  }
  return values;
}

void Rewriter::keep(const Tally& tally, const Copy& copy, Value value) {
  const std::array<int, 3>& args = source_.nodes[tally.node].args;
  const int node = builder_.index_of(builder_.tally(copy[args[0]], value, copy[args[2]]));
  (tally.is_in_step ? builder_.program_.step_tallies : builder_.program_.final_tallies).push_back(node);
}

}  // namespace pathfold
