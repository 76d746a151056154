#include "risk/jump_terms.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace pathfold {
namespace {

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

// A margin beyond its window still counts up to here, since a later spelling of its boundary may be within its own.
constexpr double kFar = kFlippedMargins;

// The comparisons of a step, or of the finish. Margins are in windows.
class Boundaries {
 public:
  void add(int site, const Margin& margin, Value inverse_window) {
    const Value size = abs(margin.distance) * inverse_window;
    margins_.emplace_back(size, margin.is_due);
    inverse_windows_[site] = inverse_window;
    nearest_ = guard(margin.is_due, min(nearest_, reduce(Op::min, select(seam(size < kFar), size, kFar))), nearest_);
    is_due_ = joined(Op::either, is_due_, margin.is_due);
  }

  const std::map<int, Value>& inverse_windows() const { return inverse_windows_; }
  // At most kFar.
  Value nearest() const { return nearest_; }
  Value is_due() const { return is_due_; }

  Value neighbours() const { return count_beyond_nearest(kFlippedMargins); }
  Value near_ties() const { return select(nearest_ < 1, count_beyond_nearest(nearest_ + 1e-7), 0); }

 private:
  Value count_beyond_nearest(Value limit) const {
    Value count = 0;
    for (const auto& [size, is_due] : margins_) {
      count += select(is_due, reduce(Op::add, size > nearest_ && size < limit), 0);
    }
    return count;
  }

  std::vector<std::pair<Value, Value>> margins_;
  std::map<int, Value> inverse_windows_;
  Value nearest_ = kFar;
  Value is_due_ = 0;
};

// The nodes that a comparison can change, computed again with those around the margin `nearest` flipped.
class Flipped {
 public:
  // `state_of` gives the twin's value of a state, given the path's own.
  Flipped(Builder& builder, const NodeSet& differs, const Boundaries& boundaries, Value nearest,
          const std::function<Value(const Node&, Value)>& state_of)
      : builder_(builder) {
    const Value reach = select(nearest < kFar, kFlippedMargins * nearest, -1);
    for (int i = 0; i < std::ssize(differs); ++i) {
      if (!differs[i]) continue;
      const Node node = builder.program().nodes[i];
      std::array<Value, 3> operands;
      for (int k = 0; k < operand_count(node.op); ++k) operands[k] = at(node.args[k]);
      Value& twin = values_[i] = reads_state(node) ? state_of(node, builder.value_of(i))
                                                   : Builder::combine(node.op, node.width, operands, node.detail);
      const auto window = boundaries.inverse_windows().find(i);
      if (window == boundaries.inverse_windows().end()) continue;
      twin = equal(twin, !(abs(operands[1] - operands[0]) * window->second <= reach));
    }
  }

  Value at(int node) const { return values_.contains(node) ? values_.at(node) : builder_.value_of(node); }

 private:
  Builder& builder_;
  std::map<int, Value> values_;
};

// On each step, and at the finish, the twin either carries on or starts anew at a nearer comparison. It does so only if
// the flip changes something: one after a knock-out must not hide one before it.
class Twin {
 public:
  Twin(Builder& builder, const JumpSites& sites)
      : builder_(builder), price_(sites.price), differs_(between(builder.program(), sites)) {
    for (std::size_t i = 0; i < differs_.size(); ++i) {
      const Node node = builder.program().nodes[i];
      if (!differs_[i] || !reads_state(node) || states_.contains(node.detail)) continue;
      states_[node.detail] = builder.carry(builder.value_of(builder.program().states[node.detail].initial));
    }
  }

  void run_steps(const Boundaries& boundaries) {
    if (states_.empty()) return;
    const Builder::State nearest = builder_.carry(kFar);
    const Value before = builder_.current(nearest);
    const Value here = boundaries.nearest();
    const auto [kept, fresh] = both_courses(boundaries, before, Op::state);
    Value matters = 0;
    for (const auto& [state, twin] : states_) {
      const int next = next_of(state);
      matters = joined(Op::either, matters, reduce(Op::max, !equal(fresh.at(next), builder_.value_of(next))));
    }
    const auto if_it_matters = [&](Value is_near) { return guard(boundaries.is_due(), guard(is_near, matters, 0), 0); };
    const Value is_new = detach(if_it_matters(here < before));
    for (const auto& [state, twin] : states_) {
      builder_.advance(twin, guard(is_new, fresh.at(next_of(state)), kept.at(next_of(state))));
    }
    builder_.advance(nearest, guard(boundaries.is_due(), select(is_new, here, before), before));
    nearest_ = builder_.last(nearest);

    // A margin that stays as it is from date to date is one visit.
    const Builder::State latest = builder_.carry(1);
    const Value is_visit = if_it_matters(here < 1 && !equal(here, builder_.current(latest)));
    builder_.advance(latest, select(is_visit, here, builder_.current(latest)));
    visits_ = builder_.sum_over_steps(is_visit);
    neighbours_ = builder_.sum_over_steps(select(is_visit, boundaries.neighbours(), 0));
    near_ties_ = builder_.sum_over_steps(boundaries.near_ties());
  }

  JumpTerm finish(const Boundaries& boundaries) {
    const Value price = builder_.value_of(price_);
    const Value here = boundaries.nearest();
    const auto [kept, fresh] = both_courses(boundaries, nearest_, Op::last_state);
    const Value is_visit = here < 1 && !equal(fresh.at(price_), price) && !equal(here, nearest_);
    const Value is_new = is_visit && here < nearest_;
    const Value nearest = select(is_new, here, nearest_);
    const Value jump = price - select(is_new, fresh.at(price_), kept.at(price_));
    // The weights 2 - 3 m extrapolate from each side to the boundary, so what lies beside it adds no bias of first
    // order.
    return {detach(select(nearest < 1, jump * (2 - 3 * nearest), 0)) * nearest, visits_ + is_visit,
            neighbours_ + select(is_visit, boundaries.neighbours(), 0), near_ties_ + boundaries.near_ties()};
  }

 private:
  int next_of(int state) const { return builder_.program().states[state].next; }

  // The twin as it carries on, and as it would start anew. `reading` says which of the states' nodes are wanted.
  std::pair<Flipped, Flipped> both_courses(const Boundaries& boundaries, Value before, Op reading) {
    const auto carried = [&](const Node& node, Value own) {
      if (node.op != reading) return own;
      return reading == Op::state ? builder_.current(states_.at(node.detail)) : builder_.last(states_.at(node.detail));
    };
    const Value here = boundaries.nearest();
    const Value stays_flipped = before < kFar && before <= kFlippedMargins * here;
    const auto restarted = [&](const Node& node, Value own) { return select(stays_flipped, carried(node, own), own); };
    return {Flipped(builder_, differs_, boundaries, before, carried),
            Flipped(builder_, differs_, boundaries, here, restarted)};
  }

  Builder& builder_;
  int price_;
  NodeSet differs_;
  std::map<int, Builder::State> states_;  // by the path's own
  Value nearest_ = kFar;
  Value visits_ = 0;
  Value neighbours_ = 0;
  Value near_ties_ = 0;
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
  Boundaries in_step;
  Boundaries at_finish;
  for (std::size_t i = 0; i < margins.size(); ++i) {
    const int site = sites.comparisons[i];
    const int width = margins[i].distance.width();
    if (builder.program().nodes[site].op == Op::equal) continue;
    const Value inverse =
        std::ssize(windows[i]) == width ? builder.parameter(windows[i]) : builder.column(windows[i], width);
    (margins[i].is_in_step ? in_step : at_finish).add(site, margins[i], inverse);
  }
  JumpSites orders = sites;
  std::erase_if(orders.comparisons, [&](int site) { return builder.program().nodes[site].op == Op::equal; });
  Twin twin(builder, orders);
  twin.run_steps(in_step);
  return twin.finish(at_finish);
}

}  // namespace pathfold
