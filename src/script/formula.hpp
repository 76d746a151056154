// An expression of numbered inputs, with the symbolic steps that discretising an equation needs.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "script/functions.hpp"

namespace pathfold::script {

class Formula {
 public:
  Formula() = default;
  static Formula of_input(int input);
  // Input i is called names[i]; an empty name hides it. Returns nothing if it recorded a problem in `source`.
  static std::optional<Formula> parse(Source& source, const std::vector<std::string>& names);

  bool reads(int input) const;
  std::string structure() const;

  Value value(std::span<const Value> inputs) const;
  // The value divided by an input, which cancels wherever it is a factor: (r - q) * S gives r - q.
  Value divided_by(int input, std::span<const Value> inputs) const;
  Value derivative(int input, std::span<const Value> inputs) const;

 private:
  // A call, an input, or else a number.
  struct Part {
    const Function* function = nullptr;
    std::vector<int> args;
    int input = -1;
    double number = 0;
  };

  std::vector<Operand> evaluate(std::span<const Value> inputs) const;
  static std::vector<Operand> operands_of(const Part& part, const std::vector<Operand>& values);

  std::vector<Part> parts_;  // the last is the result
};

// a * b, but 0 if either is 0, even where the other is infinite or NaN.
Value product_or_zero(Value a, Value b);

}  // namespace pathfold::script
