#include "risk/dependence.hpp"

#include "risk/chain_rule.hpp"

namespace pathfold {
namespace {

void for_each_source(const Program& program, const Node& node, Through through, auto visit) {
  for (int i = 0; i < operand_count(node.op); ++i) {
    const bool is_seam = is_elementwise(node.op) && node.detail == kSeam;
    const bool passes =
        through == Through::slopes ? passes_slope(node, i) : through == Through::any_operand || !is_seam;
    if (passes) visit(node.args[i]);
  }
  if (!reads_state(node)) return;
  const CarriedState& state = program.states[node.detail];
  visit(state.initial);
  if (state.next >= 0) visit(state.next);
}

}  // namespace

NodeSet downstream_of(const Program& program, NodeSet sources, Through through) {
  // Only states lead back to earlier nodes, so each further round passes through one more of them.
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (std::size_t i = 0; i < program.nodes.size(); ++i) {
      if (sources[i]) continue;
      for_each_source(program, program.nodes[i], through, [&](int source) {
        if (sources[source]) sources[i] = has_grown = true;
      });
    }
  }
  return sources;
}

NodeSet upstream_of(const Program& program, std::span<const int> roots, Through through) {
  NodeSet found(program.nodes.size());
  std::vector<int> pending(roots.begin(), roots.end());
  while (!pending.empty()) {
    const int index = pending.back();
    pending.pop_back();
    if (found[index]) continue;
    found[index] = true;
    for_each_source(program, program.nodes[index], through, [&](int source) { pending.push_back(source); });
  }
  return found;
}

NodeSet moved_by(const Program& program, std::span<const DataSlopes* const> inputs) {
  std::vector<bool> moves(program.data.size());
  for (const DataSlopes* input : inputs) {
    for (const auto& [entry, slopes] : *input) moves[entry] = true;
  }
  NodeSet sources;
  for (const Node& node : program.nodes) {
    sources.push_back((node.op == Op::parameter || node.op == Op::column) && moves[node.detail]);
  }
  return downstream_of(program, std::move(sources), Through::slopes);
}

}  // namespace pathfold
