// The one table of elementwise operators and functions, shared by scripts and custom models.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "program/value.hpp"
#include "script/source.hpp"
#include "script/syntax.hpp"

namespace pathfold::script {

struct Operand {
  Value value;
  bool may_be_nan = true;  // false saves a test wherever the value decides something
};
using Operands = std::span<const Operand>;

// When a function gives NaN although no operand is NaN. Operands may be infinite.
enum class MakesNan { never, unless_scaled, sometimes };  // unless_scaled: not if an operand is a constant other than 0

struct Function {
  static constexpr int kTwoOrMore = -1;

  std::string_view name;
  int operands;
  MakesNan makes_nan;
  Value (*value)(Operands x);
  // The derivative by operand `i`; null where the function is flat.
  Value (*partial)(Operands x, std::size_t i) = nullptr;
};

// The row for a call. If there is none it records why, suggesting a row or one of `other_names`, and returns null.
const Function* find_function(const Term& call, Source& source, const std::vector<std::string>& other_names = {});

// The hardware treats a comparison with NaN as false. Here it is NaN, and so is all that it decides, which the
// engine then reports. An arm that is not taken has no effect, and `and` and `or` skip their second operand.
Value unless_nan(Value result, const Operand& operand);
Operand choose(const Operand& condition, const Operand& if_true, const Operand& if_false);
Operand conjunction(const Operand& first, const Operand& second);
Operand negation(const Operand& condition);

}  // namespace pathfold::script
