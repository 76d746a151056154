#include "risk/jump_terms.hpp"

#include <algorithm>
#include <map>

namespace pathfold {
namespace {

// The twin also flips comparisons this far beyond the window, so that two spellings of one boundary flip together.
constexpr double kFlippedWindows = 3;

bool is_comparison(Op op) { return op == Op::less || op == Op::less_equal || op == Op::equal; }

// The nodes on a way from a comparison to the price.
NodeSet between(const Program& program, const JumpSites& sites) {
  NodeSet nodes(program.nodes.size());
  for (const int site : sites.comparisons) nodes[site] = true;
  nodes = downstream_of(program, std::move(nodes), Through::any_operand);
  const NodeSet is_needed = upstream_of(program, std::array{sites.price}, Through::any_operand);
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i] = nodes[i] && is_needed[i];
  return nodes;
}

Value joined(Op op, Value a, Value b) {
  const double neutral = op == Op::both ? 1 : 0;
  return a.is(neutral) || a.is(b) ? b : b.is(neutral) ? a : apply(op, a, b);
}

class Twin {
 public:
  Twin(Builder& builder, const JumpSites& sites, const std::map<int, Value>& inverse_windows) : builder_(builder) {
    const NodeSet differs = between(builder.program(), sites);
    for (int i = 0; i < std::ssize(differs); ++i) {
      if (!differs[i]) continue;
      const Node node = builder.program().nodes[i];
      Value& twin = values_[i] = reads_state(node) ? twin_of_state(node) : twin_of(node);
      if (!inverse_windows.contains(i)) continue;
      const Value margin = abs(at(node.args[1]) - at(node.args[0])) * inverse_windows.at(i);
      twin = equal(twin, !(margin < kFlippedWindows));
    }
    for (const auto& [state, twin] : states_) {
      const int next = builder.program().states[state].next;
      builder.advance(twin, at(next));
      has_parted_ = joined(Op::either, has_parted_, reduce(Op::max, !equal(at(next), builder.value_of(next))));
    }
  }

  Value at(int node) { return values_.contains(node) ? values_.at(node) : builder_.value_of(node); }
  // At the end of the step.
  Value has_parted() const { return has_parted_; }

 private:
  Value twin_of(const Node& node) {
    std::array<Value, 3> operands;
    for (int i = 0; i < operand_count(node.op); ++i) operands[i] = at(node.args[i]);
    return Builder::combine(node.op, node.width, operands, node.detail);
  }

  Value twin_of_state(const Node& node) {
    const CarriedState state = builder_.program().states[node.detail];
    if (!states_.contains(node.detail)) states_[node.detail] = builder_.carry(builder_.value_of(state.initial));
    if (node.op == Op::state) return builder_.current(states_[node.detail]);
    builder_.advance(states_[node.detail], at(state.next));
    return builder_.last(states_[node.detail]);
  }

  Builder& builder_;
  std::map<int, Value> values_;
  std::map<int, Builder::State> states_;
  Value has_parted_ = 0;
};

}  // namespace

JumpSites find_jump_sites(const Program& program, int price, const NodeSet& moves) {
  JumpSites sites{price};
  const NodeSet is_needed = upstream_of(program, std::array{price}, Through::all_but_seams);
  for (int i = 0; i < std::ssize(is_needed); ++i) {
    const Node& node = program.nodes[i];
    if (!is_needed[i] || node.varies != Varies::by_path || (is_elementwise(node.op) && node.detail == kSeam)) continue;
    if (std::ranges::none_of(node.operands(), [&](int operand) { return moves[operand]; })) continue;
    if (is_comparison(node.op)) sites.comparisons.push_back(i);
    const bool tests_a_number = (node.op == Op::select || node.op == Op::guard) && moves[node.args[0]];
    if (node.op == Op::floor || node.op == Op::both || node.op == Op::either || tests_a_number)
      sites.has_other_jumps = true;
  }
  return sites;
}

std::vector<Margin> margins_of(Builder& builder, const JumpSites& sites) {
  const Program& program = builder.program();
  const NodeSet matters = between(program, sites);
  std::vector<Value> is_due(matters.size());
  std::vector<bool> is_in_step(matters.size());
  is_due[sites.price] = 1;
  for (std::size_t i = 0; i < matters.size(); ++i) {
    if (!matters[i] || !reads_state(program.nodes[i])) continue;
    const int next = program.states[program.nodes[i].detail].next;
    is_due[next] = 1;
    is_in_step[next] = true;
  }
  for (std::size_t i = matters.size(); i-- > 0;) {
    const Node node = program.nodes[i];
    for (int k = 0; k < operand_count(node.op) && matters[i]; ++k) {
      const Node& condition = program.nodes[node.args[0]];
      const bool is_dated =
          node.op == Op::guard && k == 1 && condition.varies == Varies::by_step && condition.width == 1;
      const Value when = is_dated ? joined(Op::both, is_due[i], builder.value_of(node.args[0])) : is_due[i];
      is_due[node.args[k]] = joined(Op::either, is_due[node.args[k]], when);
      is_in_step[node.args[k]] = is_in_step[node.args[k]] || is_in_step[i];
    }
  }
  std::vector<Margin> margins;
  for (const int site : sites.comparisons) {
    const std::array<int, 3> args = program.nodes[site].args;
    margins.push_back({builder.value_of(args[1]) - builder.value_of(args[0]), is_due[site], is_in_step[site]});
  }
  return margins;
}

JumpTerm add_jump_term(Builder& builder, const JumpSites& sites, const JumpWindows& windows) {
  const std::vector<Margin> margins = margins_of(builder, sites);
  std::map<int, Value> inverse_windows;
  // In windows, and at most 1.
  Value nearest_in_step = 1;
  Value nearest_at_finish = 1;
  Value is_any_due = 0;
  for (std::size_t i = 0; i < margins.size(); ++i) {
    if (builder.program().nodes[sites.comparisons[i]].op == Op::equal) continue;
    const Value inverse = inverse_windows[sites.comparisons[i]] = builder.parameter(windows[i]);
    const Value margin = abs(margins[i].distance) * inverse;
    Value& nearest = margins[i].is_in_step ? nearest_in_step : nearest_at_finish;
    nearest = guard(margins[i].is_due, min(nearest, reduce(Op::min, select(seam(margin < 1), margin, 1))), nearest);
    if (margins[i].is_in_step) is_any_due = joined(Op::either, is_any_due, margins[i].is_due);
  }
  Twin twin(builder, sites, inverse_windows);

  Value nearest = nearest_at_finish;
  Value visits = nearest_at_finish < 1;
  if (!nearest_in_step.is(1)) {
    // A comparison that left no trace, such as one after a knock-out, must not hide a later one.
    const Value has_parted = detach(guard(is_any_due, twin.has_parted(), 0));
    const Builder::State so_far = builder.carry(1);
    const Value before = builder.current(so_far);
    builder.advance(so_far, guard(is_any_due, select(has_parted, min(before, nearest_in_step), 1), before));
    nearest = min(builder.last(so_far), nearest);

    // A margin that stays as it is from date to date is one visit.
    const Builder::State count = builder.carry(0);
    const Builder::State latest = builder.carry(1);
    const Value is_visit = has_parted && nearest_in_step < 1 && !equal(nearest_in_step, builder.current(latest));
    builder.advance(count, builder.current(count) + is_visit);
    builder.advance(latest, select(is_visit, nearest_in_step, builder.current(latest)));
    visits += builder.last(count);
  }
  // The weights 2 - 3 m extrapolate from each side to the boundary, so a kink beside it adds no bias of first order.
  const Value jump = builder.value_of(sites.price) - twin.at(sites.price);
  return {detach(select(nearest < 1, jump * (2 - 3 * nearest), 0)) * nearest, visits};
}

}  // namespace pathfold
