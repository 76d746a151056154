// Records a path program. Equal expressions are merged and trivial ones folded as they are made.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "program/program.hpp"
#include "program/value.hpp"

namespace pathfold {

class Builder {
 public:
  // A value carried from step to step.
  struct State {
    int index = -1;
  };

  explicit Builder(int steps);
  // Goes on with a finished program, whose nodes keep their indices.
  explicit Builder(Program program) : program_(std::move(program)) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  const Program& program() const { return program_; }
  int steps() const { return program_.steps; }

  int outputs() const { return program_.outputs; }

  Value parameter(double value) { return parameter(std::vector{value}); }
  Value parameter(std::vector<double> values);
  // `values` is [step][element].
  Value column(std::vector<double> values, int width = 1);
  // A condition that holds on these steps, which increase.
  Value on_steps(std::span<const int> steps);

  // Like the free function, but for a literal too.
  Value stretch(Value value, int width);

  // Each call takes factors of its own, so no draw is ever used twice.
  Value normal(int width = 1) { return draw(Op::normal, width); }
  Value uniform(int width = 1) { return draw(Op::uniform, width); }
  // `first_dimension` is the same on all paths, and the program's `sobol_table` must cover the rest.
  Value sobol(Value first_dimension, int width) { return make(Op::sobol, width, {first_dimension}); }

  // The one way to use draws twice: later calls take factors from `first` on. Returns where they would have begun,
  // which the caller passes back when it is done.
  int rewind_draws(int first) { return std::exchange(program_.factors, first); }
  // Later draws pass through `filter`, which also gets their first factor.
  void filter_draws(std::function<Value(Value, int)> filter) { draw_filter_ = std::move(filter); }
  // What an earlier kernel of a row program has stored for this path.
  Value read(Value slots) { return make(Op::read, slots.width(), {slots}); }

  State carry(Value initial);
  // At the start of a step.
  Value current(State state);
  // Sets the value at the end of a step. A state that is never advanced keeps its initial value.
  void advance(State state, Value next);
  // After the last step. Call it after `advance`.
  Value last(State state);
  // Of a single number, after the last step.
  Value sum_over_steps(Value term);

  // Sums a number that is known after the last step, and returns the index of that output.
  int output(Value value);
  // Sums a step's number on each of these steps, and returns the first of as many consecutive outputs.
  int output_on_steps(Value value, std::span<const int> steps);

  // Sums another number in place of that of an `output`; with none, nothing is summed.
  void replace_output(int output, std::optional<Value> value);

  // For an adjoint sweep. A state that starts from a value of the finish; `current` and `advance` serve it too.
  State carry_back(Value initial);
  // Slots take all paths of a round, so whatever goes to them must have this factor.
  Value counts() { return add({.op = Op::counts, .varies = Varies::by_path}); }
  // What a value of the step was, on the way back.
  Value recall(Value value);
  // Adds an `accumulate` or a `scatter` to the way back, or to the finish.
  void add_effect(Op op, std::array<Value, 3> operands, bool is_on_way_back);

  Program finish() &&;

  // Makes a node in the program of its operands. The functions of value.hpp are the way to call it.
  static Value combine(Op op, int width, std::array<Value, 3> operands, int detail = 0);
  static Value gather(Value array, std::span<const int> indices);
  static Value concat(std::span<const Value> parts);
  // The node of a value that is not a literal, and its operands.
  static const Node* node_of(const Value& value);
  static Value operand(const Value& value, int position);

  // Its node in the finished program.
  int index_of(Value value);
  Value value_of(int index);

 private:
  friend class Rewriter;

  static Builder& owner_of(std::span<const Value> values);
  Value make(Op op, int width, std::array<Value, 3> operands, int detail = 0);
  Value pick(Value array, std::vector<int> indices);
  Value join(std::span<const Value> parts);
  int& entry_for(const Node& node);
  Value add(Node node);
  Value add_data(Op op, std::vector<double> values, int width);
  Value draw(Op op, int width);
  Value tally(Value condition, Value value, Value output);

  Program program_;
  std::function<Value(Value, int)> draw_filter_;
  std::vector<int> known_nodes_;  // a hash table of indices, or -1: a book traces a million programs
  std::map<std::vector<int>, int> known_index_lists_;
  std::map<std::vector<int>, Value> known_step_sets_;
};

}  // namespace pathfold
