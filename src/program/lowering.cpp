#include "program/lowering.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/bytes.hpp"

namespace pathfold {
namespace {

bool uses(const Kernel::Code& code, std::initializer_list<Op> ops) {
  return std::ranges::find_first_of(code, ops, {}, &Node::op) != code.end();
}

}  // namespace

Lowering::Lowering(const Program& traced)
    : hoister_(fuse_multiply_adds(merge_equal_states(drop_constant_states(traced)))) {
  Program program = hoister_.hoisted();
  Tables tables = tabulate(traced);
  kernel_ = {.outputs = program.outputs,
             .row_size = hoister_.row_size(),
             .steps = program.steps,
             .constants = std::move(tables.constants),
             .table = std::move(tables.table),
             .sobol_table = traced.sobol_table,
             .projection = traced.projection};

  // Only the states and index lists in use are kept, and numbered anew.
  const std::vector<bool> live = live_nodes(program);
  std::map<int, int> states;
  std::map<int, int> lists;
  std::array<std::vector<Store>, 2> initial;  // forward, and backward
  std::array<std::vector<Store>, 2> next;
  std::vector<Store> records;
  for (std::size_t i = 0; i < program.nodes.size(); ++i) {
    Node& node = program.nodes[i];
    if (live[i] && (node.op == Op::state || node.op == Op::last_state)) {
      const auto [state, is_new] = states.try_emplace(node.detail, static_cast<int>(states.size()));
      if (is_new) {
        kernel_.state_widths.push_back(node.width);
        const CarriedState& carried = program.states[node.detail];
        initial[carried.is_backward].push_back({state->second, carried.initial});
        if (carried.next >= 0) next[carried.is_backward].push_back({state->second, carried.next});
      }
      node.detail = state->second;
    } else if (live[i] && node.op == Op::recall) {
      records.push_back({kernel_.tape_width, program.taped[node.detail], Op::record});
      node.detail = std::exchange(kernel_.tape_width, kernel_.tape_width + node.width);
    } else if (live[i] && node.op == Op::gather) {
      const auto [list, is_new] = lists.try_emplace(node.detail, static_cast<int>(lists.size()));
      if (is_new) kernel_.index_lists.push_back(program.index_lists[node.detail]);
      node.detail = list->second;
    }
  }

  next[0].insert(next[0].begin(), records.begin(), records.end());
  program.final_tallies.insert(program.final_tallies.end(), program.final_effects.begin(), program.final_effects.end());
  kernel_.init = schedule(program.nodes, initial[0], {});
  kernel_.step = schedule(program.nodes, next[0], program.step_tallies);
  kernel_.finish = schedule(program.nodes, initial[1], program.final_tallies);
  kernel_.back = schedule(program.nodes, next[1], program.back_effects);
  require(program.steps == 1 || !uses(kernel_.finish, {Op::column, Op::normal, Op::uniform, Op::sobol}),
          "a step's value is read after the last step");
}

Kernel lower(const Program& program) { return Lowering(program).kernel(); }

std::string structure_of(const Program& program) {
  std::string bytes = pack(std::min(program.steps, 2), program.outputs, program.states, program.step_tallies,
                           program.final_tallies, program.index_lists);
  // A node has padding, so its fields are copied one by one.
  using Fields = std::array<int, 6>;
  std::size_t end = bytes.size();
  bytes.resize(end + program.nodes.size() * sizeof(Fields));
  for (const Node& node : program.nodes) {
    Fields fields{static_cast<int>(node.op), node.width, node.detail, node.args[0], node.args[1], node.args[2]};
    if (node.op == Op::literal) std::memcpy(&fields[3], &node.literal, sizeof node.literal);
    std::memcpy(&bytes[std::exchange(end, end + sizeof fields)], fields.data(), sizeof fields);
  }
  return bytes;
}

}  // namespace pathfold
