#include "risk/adjoint.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/errors.hpp"
#include "risk/adjoint_terms.hpp"
#include "risk/chain_rule.hpp"

namespace pathfold {
namespace {

NodeSet readers_of(const Program& program, Op op) {
  NodeSet reads;
  for (const Node& node : program.nodes) {
    reads.push_back(node.op == op || std::ranges::any_of(node.operands(), [&](int operand) { return reads[operand]; }));
  }
  return reads;
}

// For each element of an array, the sum of the elements of `value` that a gather took from it.
Value sent_back(Builder& builder, Value value, std::span<const int> indices, int width) {
  if (width == 1) return reduce(Op::add, value);
  if (indices.size() == 1) {
    std::vector<double> is_taken(width);
    is_taken[indices[0]] = 1;
    return select(builder.parameter(std::move(is_taken)), value, 0);
  }
  const auto nowhere = static_cast<int>(indices.size());
  std::vector<std::vector<int>> layers;
  std::vector<std::size_t> uses(width);
  for (int i = 0; i < nowhere; ++i) {
    const std::size_t layer = uses[indices[i]]++;
    if (layer == layers.size()) layers.emplace_back(width, nowhere);
    layers[layer][indices[i]] = i;
  }
  Value sum = 0;
  for (const std::vector<int>& layer : layers) sum += gather(concat(std::array<Value, 2>{value, 0}), layer);
  return sum;
}

// A region for each use of an array's guard would cut the loop over its elements into pieces, with memory between them.
Op op_on_way_back(const Node& node, Value condition) {
  return node.op == Op::guard && condition.width() > 1 ? Op::select : node.op;
}

std::vector<int> counted_from(int first, int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

}  // namespace

// One pass over the finish, or over a step, from readers to what they read.
class AdjointPass::Sweep {
 public:
  Sweep(AdjointPass& pass, const NodeSet& moves, bool is_on_way_back, std::vector<SlotBlock>& blocks)
      : pass_(pass), builder_(pass.builder_), moves_(moves), is_on_way_back_(is_on_way_back), blocks_(blocks) {}

  void send(int node, AdjointTerm term) {
    if (moves_[node] && !term.value.is(0)) pending_[node].push_back(std::move(term));
  }

  // Returns the adjoints of the states that are read.
  std::map<int, Value> run() && {
    std::map<int, Value> of_states;
    while (!pending_.empty()) {
      const auto last = pending_.extract(std::prev(pending_.end()));
      const Node node = node_at(last.key());
      AdjointTerm term = merged(last.mapped());
      if (node.varies != Varies::by_path) {
        accumulate(last.key(), std::move(term), {});
      } else if (reads_state(node)) {
        of_states[node.detail] = flattened(std::move(term)).value;
      } else {
        pass_on(last.key(), std::move(term));
      }
    }
    for (const auto& [entry, adjoints] : looked_up_) scatter(entry.first, entry.second, adjoints);
    return of_states;
  }

  // Hands a term of a node that no path changes to its slots.
  void accumulate(int leaf, AdjointTerm term, std::vector<int> elements) {
    term = with_single_branches(std::move(term), true);
    Value is_due = 1;
    for (const Branch& branch : term.branches) {
      // One condition keeps its node, so that the sum joins the region of its guard.
      const Value is_taken = branch.holds ? branch.condition : !branch.condition;
      is_due = is_due.is(1) ? is_taken : is_due && is_taken;
    }
    const int width = elements.empty() ? node_at(leaf).width : static_cast<int>(elements.size());
    const Value first_slot = take_slots(leaf, width, std::move(elements));
    builder_.add_effect(Op::accumulate, {is_due, builder_.stretch(term.value, width), first_slot}, is_on_way_back_);
  }

 private:
  // Nodes are copied, since new ones move them.
  Node node_at(int index) const { return builder_.program().nodes[index]; }
  Value primal_at(int index) { return is_on_way_back_ ? pass_.recalled_[index] : builder_.value_of(index); }

  Value take_slots(int leaf, int width, std::vector<int> elements) {
    const std::size_t first = pass_.slots_;
    blocks_.push_back({leaf, static_cast<int>(first), std::move(elements)});
    std::vector<double> by_step(node_at(leaf).varies == Varies::by_step ? builder_.steps() : 1);
    for (double& slot : by_step) slot = static_cast<double>(std::exchange(pass_.slots_, pass_.slots_ + width));
    return by_step.size() == 1 ? builder_.parameter(std::move(by_step)) : builder_.column(std::move(by_step));
  }

  // A single number that was stretched gets the sum over the elements.
  void send_to_operand(const Node& node, int operand, AdjointTerm term) {
    if (!moves_[node.args[operand]] || !passes_slope(node, operand)) return;
    if (node_at(node.args[operand]).width < node.width) {
      term = with_single_branches(std::move(term));
      term.value = reduce(Op::add, builder_.stretch(term.value, node.width));
    }
    send(node.args[operand], std::move(term));
  }

  void pass_on(int index, AdjointTerm term) {
    const Node node = node_at(index);
    Primal primal{.result = primal_at(index)};
    for (int i = 0; i < operand_count(node.op); ++i) primal.operands[i] = primal_at(node.args[i]);
    if (const std::optional<Choice> choice = choice_of(node.op, primal)) {
      term.branches.push_back({choice->condition, true, op_on_way_back(node, choice->condition) == Op::guard});
      send_to_operand(node, choice->if_true, term);
      term.branches.back().holds = false;
      send_to_operand(node, choice->if_false, std::move(term));
    } else if (is_elementwise(node.op)) {
      for (int i = 0; i < operand_count(node.op); ++i) {
        if (moves_[node.args[i]]) send_to_operand(node, i, {term.branches, chain(node.op, i, primal, term.value)});
      }
    } else {
      term = with_single_branches(std::move(term));
      pass_through_array(node, primal, term.branches, builder_.stretch(term.value, node.width));
    }
  }

  void pass_through_array(const Node& node, const Primal& primal, const std::vector<Branch>& branches, Value adjoint) {
    const int first = node.args[0];
    const int first_width = node_at(first).width;
    switch (node.op) {
      case Op::reduce: return send(first, {branches, chain_reduce(static_cast<Op>(node.detail), primal, adjoint)});
      case Op::gather: {
        const std::vector<int> indices = builder_.program().index_lists[node.detail];
        return send(first, {branches, sent_back(builder_, adjoint, indices, first_width)});
      }
      case Op::concat:
        send(first, {branches, gather(adjoint, counted_from(0, first_width))});
        return send(node.args[1], {branches, gather(adjoint, counted_from(first_width, node.width - first_width))});
      case Op::triangular: return pass_through_triangular(node, primal, branches, adjoint);
      case Op::lookup: return note_lookup(node, flattened({branches, adjoint}).value);
      default: require(false, "an operation has no adjoint");
    }
  }

  void pass_through_triangular(const Node& node, const Primal& primal, const std::vector<Branch>& branches,
                               Value adjoint) {
    const int size = node.width;
    std::vector<int> rows;
    std::vector<int> columns;
    std::vector<int> lower;
    // The transposed product is that with the matrix mirrored in its other diagonal, between two reversals.
    std::vector<int> mirrored;
    std::vector<int> reversed;
    for (int row = 0; row < size; ++row) {
      reversed.push_back(size - 1 - row);
      for (int column = 0; column < size; ++column) {
        mirrored.push_back((size - 1 - column) * size + size - 1 - row);
        if (column > row) continue;
        rows.push_back(row);
        columns.push_back(column);
        lower.push_back(row * size + column);
      }
    }
    const auto& [matrix, vector, unused] = primal.operands;
    if (moves_[node.args[0]]) {
      accumulate(node.args[0], {branches, gather(adjoint, rows) * gather(vector, columns)}, std::move(lower));
    }
    if (!moves_[node.args[1]]) return;
    send(node.args[1],
         {branches, gather(triangular_product(gather(matrix, mirrored), gather(adjoint, reversed)), reversed)});
  }

  // An interpolation reads two neighbours, and one scatter serves both.
  void note_lookup(const Node& node, Value adjoint) {
    const Node index = node_at(node.args[1]);
    for (int side = 0; side < 2 && index.op == Op::add; ++side) {
      if (!builder_.value_of(index.args[side]).is(1)) continue;
      looked_up_[{node.args[0], index.args[1 - side]}][1] += adjoint;
      return;
    }
    looked_up_[{node.args[0], node.args[1]}][0] += adjoint;
  }

  void scatter(int table, int index, const std::array<Value, 2>& adjoints) {
    const int size = node_at(table).width;
    const Value wanted = primal_at(index);
    // The comparison also catches NaN.
    const Value seat = select(wanted >= -1, min(wanted, builder_.parameter(size - 1)), -1);
    const Value first_slot = take_slots(table, size + 2, {});
    blocks_.back().is_padded = true;
    builder_.add_effect(Op::scatter, {seat + (first_slot + 1), adjoints[0], adjoints[1]}, is_on_way_back_);
  }

  AdjointPass& pass_;
  Builder& builder_;
  const NodeSet& moves_;
  bool is_on_way_back_;
  std::vector<SlotBlock>& blocks_;
  std::map<int, std::vector<AdjointTerm>> pending_;
  std::map<std::pair<int, int>, std::array<Value, 2>> looked_up_;  // by table and index
};

// The way back computes each step again from its states, since that is quicker than memory. It tapes only those, and
// what would take many states to compute: the draws of a Brownian bridge, and what `detach` marks.
AdjointPass::AdjointPass(Builder& builder, const NodeSet& moves) : builder_(builder) {
  if (builder.steps() < 2) return;
  const Program& program = builder.program();
  const NodeSet reads_a_state = readers_of(program, Op::state);
  const NodeSet reads_sobol = readers_of(program, Op::sobol);
  const NodeSet reads_input = downstream_of(program, moves, Through::any_operand);
  for (int i = 0; i < std::ssize(reads_a_state); ++i) {
    const Node node = program.nodes[i];
    const Value value = builder.value_of(i);
    const bool is_detached = node.op == Op::max && node.detail == kSeam;
    if (!reads_a_state[i] || is_effect(node.op)) {
      recalled_.push_back(value);
    } else if (node.op == Op::state || is_detached || (reads_sobol[i] && !reads_input[i])) {
      recalled_.push_back(builder.recall(value));
    } else {
      std::array<Value, 3> operands;
      for (int k = 0; k < operand_count(node.op); ++k) operands[k] = recalled_[node.args[k]];
      recalled_.push_back(Builder::combine(op_on_way_back(node, operands[0]), node.width, operands, node.detail));
    }
  }
}

std::vector<SlotBlock> AdjointPass::sweep(int objective, const NodeSet& moves) {
  const NodeSet is_needed = upstream_of(builder_.program(), std::array{objective}, Through::slopes);
  std::vector<SlotBlock> blocks;
  Sweep finish(*this, moves, false, blocks);
  finish.send(objective, {{}, builder_.counts()});
  std::map<int, Value> at_finish = std::move(finish).run();

  std::map<int, Builder::State> adjoints;  // by state: of its value at the end of the step
  Sweep step(*this, moves, true, blocks);
  for (int i = 0; i < std::ssize(moves); ++i) {
    const Node node = builder_.program().nodes[i];
    if (!moves[i] || !is_needed[i] || !reads_state(node) || adjoints.contains(node.detail)) continue;
    adjoints[node.detail] = builder_.carry_back(builder_.stretch(at_finish[node.detail], node.width));
    step.send(builder_.program().states[node.detail].next, {{}, builder_.current(adjoints[node.detail])});
  }
  std::map<int, Value> at_start = std::move(step).run();

  Sweep start(*this, moves, true, blocks);
  for (const auto& [state, adjoint] : adjoints) {
    builder_.advance(adjoint, at_start[state]);
    const int initial = builder_.program().states[state].initial;
    if (moves[initial]) start.accumulate(initial, {{{builder_.on_steps(std::array{0})}}, at_start[state]}, {});
  }
  return blocks;
}

int AdjointPass::sum_in_slot(Value value) {
  builder_.add_effect(Op::accumulate, {1, builder_.counts() * value, builder_.parameter(static_cast<double>(slots_))},
                      false);
  return static_cast<int>(slots_++);
}

}  // namespace pathfold
