// The derivative of each operation. Tangents and adjoints share it.
#pragma once

#include <array>
#include <optional>

#include "program/builder.hpp"

namespace pathfold {

// False for an operand that the result does not vary with smoothly: a condition, an index, or what is compared.
bool passes_slope(const Node& node, int operand);

// The values of a node's operands, and its own.
struct Primal {
  std::array<Value, 3> operands;
  Value result;
};

// An operation that takes one of two operands.
struct Choice {
  Value condition;
  int if_true = 0;  // operands
  int if_false = 0;
};
std::optional<Choice> choice_of(Op op, const Primal& primal);

// `slope` times the derivative by one operand, of an elementwise operation that is no choice.
Value chain(Op op, int operand, const Primal& primal, Value slope);
// `slope` times the derivative of a `reduce` by each element.
Value chain_reduce(Op combining, const Primal& primal, Value slope);

}  // namespace pathfold
