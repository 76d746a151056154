#include "risk/tangents.hpp"

#include <map>

#include "risk/chain_rule.hpp"

namespace pathfold {
namespace {

class TangentPass {
 public:
  TangentPass(Builder& builder, const DataSlopes& input) : builder_(builder), input_(input) {}

  std::vector<Value> run(std::span<const int> roots) && {
    const NodeSet moves = moved_by(builder_.program(), std::array{&input_});
    const NodeSet is_needed = upstream_of(builder_.program(), roots, Through::slopes);
    tangents_.resize(moves.size());
    for (int i = 0; i < std::ssize(moves); ++i) {
      if (moves[i] && is_needed[i]) tangents_[i] = tangent_of(i);
    }
    for (const auto& [state, tangent] : states_) advance(state);
    std::vector<Value> results;
    for (const int root : roots) results.push_back(tangents_[root]);
    return results;
  }

 private:
  // Nodes are copied, since new ones move them.
  Node node_at(int index) const { return builder_.program().nodes[index]; }
  Value whole_tangent(int index) { return builder_.stretch(tangents_[index], node_at(index).width); }

  Value tangent_of_data(const Node& node) {
    std::vector<double> slopes(builder_.program().data[node.detail].size());
    const SparseSlopes& sparse = input_.at(node.detail);
    for (std::size_t i = 0; i < sparse.elements.size(); ++i) slopes[sparse.elements[i]] = sparse.slopes[i];
    return node.op == Op::parameter ? builder_.parameter(std::move(slopes))
                                    : builder_.column(std::move(slopes), node.width);
  }

  void advance(int state) {
    const int next = builder_.program().states[state].next;
    if (next >= 0) builder_.advance(states_.at(state), tangents_[next]);
  }

  Value tangent_of_state(const Node& node) {
    const CarriedState state = builder_.program().states[node.detail];
    if (state.next < 0) return tangents_[state.initial];
    if (!states_.contains(node.detail)) states_[node.detail] = builder_.carry(whole_tangent(state.initial));
    if (node.op == Op::state) return builder_.current(states_[node.detail]);
    advance(node.detail);
    return builder_.last(states_[node.detail]);
  }

  Value tangent_of(int index) {
    const Node node = node_at(index);
    Primal primal{.result = builder_.value_of(index)};
    for (int i = 0; i < operand_count(node.op); ++i) primal.operands[i] = builder_.value_of(node.args[i]);
    const auto moves = [&](int operand) { return passes_slope(node, operand) && !tangents_[node.args[operand]].is(0); };
    const auto whole = [&](int operand) { return whole_tangent(node.args[operand]); };
    switch (node.op) {
      case Op::parameter:
      case Op::column: return tangent_of_data(node);
      case Op::state:
      case Op::last_state: return tangent_of_state(node);
      case Op::gather: {
        const std::vector<int> indices = builder_.program().index_lists[node.detail];
        return tangents_[node.args[0]].width() == 1 ? tangents_[node.args[0]] : gather(whole(0), indices);
      }
      case Op::concat: return moves(0) || moves(1) ? concat(std::array{whole(0), whole(1)}) : 0;
      case Op::lookup: return moves(0) ? lookup(whole(0), primal.operands[1]) : 0;
      case Op::triangular:
        return (moves(0) ? triangular_product(whole(0), primal.operands[1]) : 0) +
               (moves(1) ? triangular_product(primal.operands[0], whole(1)) : 0);
      case Op::reduce: return reduce(Op::add, chain_reduce(static_cast<Op>(node.detail), primal, whole(0)));
      default: break;
    }
    if (const std::optional<Choice> choice = choice_of(node.op, primal)) {
      return apply(node.op == Op::guard ? Op::guard : Op::select, choice->condition,
                   tangents_[node.args[choice->if_true]], tangents_[node.args[choice->if_false]]);
    }
    Value sum = 0;
    for (int i = 0; i < operand_count(node.op); ++i) {
      if (moves(i)) sum += chain(node.op, i, primal, tangents_[node.args[i]]);
    }
    return sum;
  }

  Builder& builder_;
  const DataSlopes& input_;
  std::vector<Value> tangents_;  // a width of 1 stands for any
  std::map<int, Builder::State> states_;
};

}  // namespace

std::vector<Value> add_tangents(Builder& builder, const DataSlopes& input, std::span<const int> roots) {
  return TangentPass(builder, input).run(roots);
}

std::vector<Value> add_tangents(Builder& builder, std::span<const DataSlopes> inputs,
                                std::span<const Derivative> wanted) {
  std::map<int, std::vector<std::size_t>> seats;  // by input
  for (std::size_t i = 0; i < wanted.size(); ++i) seats[wanted[i].input].push_back(i);
  std::vector<Value> all(wanted.size());
  for (const auto& [input, its_seats] : seats) {
    std::vector<int> roots;
    for (const std::size_t seat : its_seats) roots.push_back(wanted[seat].node);
    const std::vector<Value> tangents = add_tangents(builder, inputs[input], roots);
    for (std::size_t i = 0; i < roots.size(); ++i) all[its_seats[i]] = tangents[i];
  }
  return all;
}

}  // namespace pathfold
