#include "accuracy/coupling.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>

#include "core/errors.hpp"
#include "program/builder.hpp"
#include "variance/draw_kinds.hpp"

namespace pathfold {
namespace {

using Draws = std::map<int, Value>;  // by first factor

// Traces a program again, with `per_step` of its steps in each of the builder's.
class Replay {
 public:
  Replay(Builder& builder, const Program& source, int per_step)
      : builder_(builder), source_(source), per_step_(per_step), values_(source.nodes.size()) {
    sweep([](const Node& /*node*/) { return std::nullopt; });
    fixed_ = values_;
    for (const CarriedState& state : source.states) {
      carried_.push_back(builder.carry(*values_[state.initial]));
      state_.push_back(builder.current(carried_.back()));
    }
  }

  void step(int part, const Draws& draws) {
    values_ = fixed_;
    sweep([&](const Node& node) -> std::optional<Value> {
      if (node.op == Op::column) return column(node, part);
      if (node.op == Op::state) return state_[node.detail];
      return node.op == Op::last_state ? std::nullopt : std::optional(draws.at(node.detail));
    });
    for (std::size_t i = 0; i < state_.size(); ++i) {
      if (source_.states[i].next >= 0) state_[i] = *values_[source_.states[i].next];
    }
  }

  // The outputs, in their order.
  std::vector<Value> finish() {
    for (std::size_t i = 0; i < state_.size(); ++i) builder_.advance(carried_[i], state_[i]);
    sweep([&](const Node& node) { return builder_.last(carried_[node.detail]); });
    std::vector<Value> outputs;
    for (const int tally : source_.final_tallies) outputs.push_back(*values_[source_.nodes[tally].args[1]]);
    return outputs;
  }

 private:
  // Gives a value to every node that has none and whose operands have one. `leaf` is for those that change by step.
  void sweep(const std::function<std::optional<Value>(const Node&)>& leaf) {
    const auto is_known = [&](int index) { return values_[index].has_value(); };
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const Node& node = source_.nodes[i];
      if (values_[i] || node.op == Op::tally || !std::ranges::all_of(node.operands(), is_known)) continue;
      values_[i] = node.op == Op::literal     ? Value(node.literal)
                   : node.op == Op::parameter ? builder_.parameter(source_.data[node.detail])
                   : node.operands().empty()  ? leaf(node)
                                              : computed(node);
    }
  }

  Value computed(const Node& node) {
    std::array<Value, 3> operands;
    for (int i = 0; i < operand_count(node.op); ++i) operands[i] = *values_[node.args[i]];
    if (is_elementwise(node.op) || node.op == Op::guard) return apply(node.op, operands[0], operands[1], operands[2]);
    if (operands[0].literal()) operands[0] = builder_.parameter(*operands[0].literal());
    if (node.op == Op::gather) return gather(operands[0], source_.index_lists[node.detail]);
    return Builder::combine(node.op, node.width, operands, node.detail);
  }

  Value column(const Node& node, int part) {
    std::vector<double> rows;
    for (std::ptrdiff_t step = part; step < source_.steps; step += per_step_) {
      const auto row = source_.data[node.detail].begin() + step * node.width;
      rows.insert(rows.end(), row, row + node.width);
    }
    // No date falls in the middle of a coarse step, so its events fold away there.
    if (node.width == 1 && std::ranges::all_of(rows, [](double value) { return value == 0; })) return 0;
    return builder_.column(std::move(rows), node.width);
  }

  Builder& builder_;
  const Program& source_;
  int per_step_;
  std::vector<std::optional<Value>> values_;  // by node
  std::vector<std::optional<Value>> fixed_;   // those that no step changes
  std::vector<Builder::State> carried_;
  std::vector<Value> state_;
};

std::map<int, Node> draws_of(const Program& program) {
  std::map<int, Node> draws;
  for (const Node& node : program.nodes) {
    if (node.op == Op::normal || node.op == Op::uniform) draws[node.detail] = node;
  }
  return draws;
}

Value fresh_draw(Builder& builder, const Node& like) {
  return like.op == Op::normal ? builder.normal(like.width) : builder.uniform(like.width);
}

// A small uniform means an event: a jump, an absorption or a far extreme. So the coarse one is the smaller of the two,
// made uniform again, and an event's size comes from the half that had it.
Draws joined_draws(Builder& builder, const Program& coarse, const Program& fine, const Draws& first,
                   const Draws& second) {
  constexpr double kBelowOne = 1 - 0x1p-24;
  const std::map<int, Node> fine_draws = draws_of(fine);
  const std::map<int, int> deciders = event_sizes(fine);
  Draws joined;
  for (const auto& [factor, node] : draws_of(coarse)) {
    const auto twin = fine_draws.find(factor);
    if (twin == fine_draws.end() || twin->second.op != node.op || twin->second.width != node.width) {
      joined[factor] = fresh_draw(builder, node);
      continue;
    }
    const Value a = first.at(factor);
    const Value b = second.at(factor);
    if (node.op == Op::uniform) {
      joined[factor] = min(min(a, b) * (2 - min(a, b)), kBelowOne);
    } else if (const auto decider = deciders.find(factor); decider != deciders.end()) {
      joined[factor] = select(first.at(decider->second) < second.at(decider->second), a, b);
    } else {
      joined[factor] = (a + b) * std::sqrt(0.5);
    }
  }
  return joined;
}

}  // namespace

Program couple(const Program& coarse, const Program& fine) {
  require(fine.steps == 2 * coarse.steps && fine.outputs == coarse.outputs, "the programs are not a level apart");
  require(fine.step_tallies.empty() && coarse.step_tallies.empty(), "a coupled program sums within a step");
  Builder builder(coarse.steps);
  Replay on_fine(builder, fine, 2);
  std::array<Draws, 2> halves;
  for (int half = 0; half < 2; ++half) {
    for (const auto& [factor, node] : draws_of(fine)) halves[half][factor] = fresh_draw(builder, node);
    on_fine.step(half, halves[half]);
  }
  Replay on_coarse(builder, coarse, 1);
  on_coarse.step(0, joined_draws(builder, coarse, fine, halves[0], halves[1]));

  const std::vector<Value> fine_outputs = on_fine.finish();
  const std::vector<Value> coarse_outputs = on_coarse.finish();
  for (std::size_t i = 0; i < fine_outputs.size(); ++i) builder.output(fine_outputs[i] - coarse_outputs[i]);
  return std::move(builder).finish();
}

}  // namespace pathfold
