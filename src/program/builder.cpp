#include "program/builder.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "core/errors.hpp"
#include "random/counter.hpp"

namespace pathfold {

// A program of one step has no loop: its columns are parameters, and its states are plain values.
Builder::Builder(int steps) { program_.steps = steps; }

Value Builder::parameter(std::vector<double> values) {
  const int width = static_cast<int>(values.size());
  return add_data(Op::parameter, std::move(values), width);
}

Value Builder::column(std::vector<double> values, int width) {
  require(values.size() == static_cast<std::size_t>(steps()) * width, "a column needs a value for each step");
  return add_data(steps() == 1 ? Op::parameter : Op::column, std::move(values), width);
}

Value Builder::on_steps(std::span<const int> steps) {
  if (steps.empty()) return 0;
  if (std::ssize(steps) == program_.steps) return 1;
  const auto [known, is_new] = known_step_sets_.try_emplace({steps.begin(), steps.end()});
  if (is_new) {
    std::vector<double> flags(program_.steps);
    for (const int step : steps) flags.at(step) = 1;
    known->second = column(std::move(flags));
  }
  return known->second;
}

Value Builder::stretch(Value value, int width) {
  require(value.width() == 1 || value.width() == width, "only a single number stretches");
  return value.width() == width ? value : pick(value, std::vector(width, 0));
}

Builder::State Builder::carry(Value initial) {
  program_.states.push_back({.initial = index_of(initial)});
  require(program_.nodes[program_.states.back().initial].varies <= Varies::by_job,
          "a state starts from a step's value");
  return {static_cast<int>(program_.states.size()) - 1};
}

Value Builder::current(State state) {
  const Value initial = value_of(program_.states.at(state.index).initial);
  if (steps() <= 1) return initial;
  return add({.op = Op::state, .varies = Varies::by_path, .width = initial.width(), .detail = state.index});
}

void Builder::advance(State state, Value next) {
  const Value before = current(state);
  const Value after = stretch(next, before.width());
  program_.states[state.index].next = after.is(before) ? -1 : index_of(after);
}

Value Builder::last(State state) {
  const CarriedState carried = program_.states.at(state.index);
  if (steps() == 0 || carried.next < 0) return value_of(carried.initial);
  if (steps() == 1) return value_of(carried.next);
  const int width = program_.nodes[carried.initial].width;
  return add({.op = Op::last_state, .varies = Varies::by_path, .width = width, .detail = state.index});
}

Value Builder::sum_over_steps(Value term) {
  const State sum = carry(0);
  advance(sum, current(sum) + term);
  return last(sum);
}

int Builder::output(Value value) {
  program_.final_tallies.push_back(index_of(tally(1, value, program_.outputs)));
  return program_.outputs++;
}

int Builder::output_on_steps(Value value, std::span<const int> steps) {
  if (steps.empty()) return program_.outputs;
  if (program_.steps == 1) return output(value);
  const int first = program_.outputs;
  std::vector<double> outputs(program_.steps);
  for (const int step : steps) outputs.at(step) = program_.outputs++;
  program_.step_tallies.push_back(index_of(tally(on_steps(steps), value, column(std::move(outputs)))));
  return first;
}

void Builder::replace_output(int output, std::optional<Value> value) {
  const int number = index_of(output);
  std::erase_if(program_.final_tallies, [&](int node) { return program_.nodes[node].args[2] == number; });
  if (value) program_.final_tallies.push_back(index_of(tally(1, *value, output)));
}

Builder::State Builder::carry_back(Value initial) {
  program_.states.push_back({.initial = index_of(initial), .is_backward = 1});
  return {static_cast<int>(program_.states.size()) - 1};
}

Value Builder::recall(Value value) {
  program_.taped.push_back(index_of(value));
  const int entry = static_cast<int>(program_.taped.size()) - 1;
  return add({.op = Op::recall, .varies = Varies::by_path, .width = value.width(), .detail = entry});
}

void Builder::add_effect(Op op, std::array<Value, 3> operands, bool is_on_way_back) {
  const int width = std::ranges::max(operands, {}, &Value::width).width();
  (is_on_way_back ? program_.back_effects : program_.final_effects).push_back(index_of(make(op, width, operands)));
}

Program Builder::finish() && { return std::move(program_); }

Value Builder::combine(Op op, int width, std::array<Value, 3> operands, int detail) {
  return owner_of(operands).make(op, width, operands, detail);
}

Value Builder::gather(Value array, std::span<const int> indices) {
  require(!indices.empty(), "an array needs an element");
  for (const int index : indices) require(index >= 0 && index < array.width(), "an index lies outside its array");
  if (array.width() == 1 && indices.size() == 1) return array;
  return owner_of({&array, 1}).pick(array, {indices.begin(), indices.end()});
}

Value Builder::concat(std::span<const Value> parts) { return owner_of(parts).join(parts); }

const Node* Builder::node_of(const Value& value) {
  return value.builder_ == nullptr ? nullptr : &value.builder_->program_.nodes[value.node_];
}

Value Builder::operand(const Value& value, int position) {
  return value.builder_->value_of(node_of(value)->args.at(position));
}

Builder& Builder::owner_of(std::span<const Value> values) {
  const auto traced = std::ranges::find_if(values, [](const Value& value) { return value.builder_ != nullptr; });
  require(traced != values.end(), "an array of literals alone");
  return *traced->builder_;
}

Value Builder::make(Op op, int width, std::array<Value, 3> operands, int detail) {
  Node node{.op = op, .varies = always_varies(op) ? Varies::by_path : Varies::by_job, .width = width, .detail = detail};
  for (int i = 0; i < operand_count(op); ++i) {
    node.args[i] = index_of(operands[i]);
    node.varies = std::max(node.varies, program_.nodes[node.args[i]].varies);
  }
  if ((op == Op::add || op == Op::multiply) && node.args[0] > node.args[1]) std::swap(node.args[0], node.args[1]);
  return add(node);
}

Value Builder::pick(Value array, std::vector<int> indices) {
  const int width = static_cast<int>(indices.size());
  bool is_identity = width == array.width();
  for (int i = 0; i < width; ++i) is_identity = is_identity && indices[i] == i;
  if (is_identity) return array;

  const Node source = program_.nodes[index_of(array)];
  if (source.op == Op::gather) {
    for (int& index : indices) index = program_.index_lists[source.detail][index];
    return pick(operand(array, 0), std::move(indices));
  }
  if (source.op == Op::concat) {
    const int split = operand(array, 0).width();
    if (std::ranges::max(indices) < split) return pick(operand(array, 0), std::move(indices));
    if (std::ranges::min(indices) >= split) {
      for (int& index : indices) index -= split;
      return pick(operand(array, 1), std::move(indices));
    }
  }
  const auto [known, is_new] = known_index_lists_.try_emplace(indices, static_cast<int>(program_.index_lists.size()));
  if (is_new) program_.index_lists.push_back(std::move(indices));
  return make(Op::gather, width, {array}, known->second);
}

// By halves, so that an element is copied only log(parts) times.
Value Builder::join(std::span<const Value> parts) {
  if (parts.size() == 1) return parts[0];
  const Value front = join(parts.first(parts.size() / 2));
  const Value back = join(parts.subspan(parts.size() / 2));
  return make(Op::concat, front.width() + back.width(), {front, back});
}

int& Builder::entry_for(const Node& node) {
  const auto key_of = [](const Node& of) {
    return std::tuple(of.op, of.width, of.args, of.detail, std::bit_cast<u64>(of.literal));
  };
  u64 hash = std::bit_cast<u64>(node.literal) >> 32;
  for (const int part : {static_cast<int>(node.op), node.args[0], node.args[1], node.args[2], node.detail}) {
    hash = (hash + static_cast<u64>(part)) * 0x9E3779B97F4A7C15;
  }
  for (hash >>= 32;; ++hash) {
    int& entry = known_nodes_[hash & (known_nodes_.size() - 1)];
    if (entry < 0 || key_of(program_.nodes[entry]) == key_of(node)) return entry;
  }
}

Value Builder::add(Node node) {
  if (2 * program_.nodes.size() >= known_nodes_.size()) {
    known_nodes_.assign(std::max<std::size_t>(std::bit_ceil(2 * program_.nodes.size() + 1), 128), -1);
    program_.nodes.reserve(known_nodes_.size() / 2);
    for (int i = 0; i < std::ssize(program_.nodes); ++i) entry_for(program_.nodes[i]) = i;
  }
  int& entry = entry_for(node);
  if (entry < 0) {
    entry = static_cast<int>(program_.nodes.size());
    program_.nodes.push_back(node);
  }
  return {this, entry};
}

int Builder::index_of(Value value) {
  if (value.builder_ == nullptr) return add({.op = Op::literal, .literal = value.literal_}).node_;
  require(value.builder_ == this, "a value of another program");
  return value.node_;
}

Value Builder::value_of(int index) {
  const Node& node = program_.nodes[index];
  return node.op == Op::literal ? Value(node.literal) : Value(this, index);
}

Value Builder::add_data(Op op, std::vector<double> values, int width) {
  require(width > 0, "an array needs an element");
  program_.data.push_back(std::move(values));
  const Varies varies = op == Op::column ? Varies::by_step : Varies::by_job;
  return add({.op = op, .varies = varies, .width = width, .detail = static_cast<int>(program_.data.size()) - 1});
}

Value Builder::draw(Op op, int width) {
  const int first = std::exchange(program_.factors, program_.factors + width);
  require(program_.factors <= 1 << kFactorBits, "too many draws in a step");
  const Value drawn = add({.op = op, .varies = Varies::by_path, .width = width, .detail = first});
  return draw_filter_ ? draw_filter_(drawn, first) : drawn;
}

Value Builder::tally(Value condition, Value value, Value output) {
  require(value.width() == 1, "an output is a single number");
  return make(Op::tally, 1, {condition, value, output});
}

}  // namespace pathfold
