#include "script/formula.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "script/parser.hpp"

namespace pathfold::script {

Formula Formula::of_input(int input) {
  Formula formula;
  formula.parts_.push_back({.input = input});
  return formula;
}

std::optional<Formula> Formula::parse(Source& source, const std::vector<std::string>& names) {
  const std::optional<std::vector<Term>> terms = parse_expression(source);
  if (!terms) return std::nullopt;
  Formula formula;
  for (const Term& term : *terms) {
    Part part{.args = term.args};
    if (term.kind == Term::Kind::number) {
      part.number = *term.number;
    } else if (term.kind == Term::Kind::call) {
      part.function = find_function(term, source);
    } else if (term.kind != Term::Kind::name) {
      source.problem(term.word.at, "a model's equation holds only numbers, names, operators and functions");
    } else if (const auto found = std::ranges::find(names, term.word.text); found != names.end()) {
      part.input = static_cast<int>(found - names.begin());
    } else {
      source.unknown("name", term.word, names);
    }
    formula.parts_.push_back(std::move(part));
  }
  if (source.has_problems()) return std::nullopt;
  return formula;
}

bool Formula::reads(int input) const { return std::ranges::find(parts_, input, &Part::input) != parts_.end(); }

std::string Formula::structure() const {
  std::string text;
  for (const Part& part : parts_) {
    if (part.function != nullptr) {
      text += fmt::format("{}:{} ", part.function->name, part.args.size());
    } else {
      text += part.input >= 0 ? fmt::format("${} ", part.input) : fmt::format("{} ", part.number);
    }
  }
  return text;
}

std::vector<Operand> Formula::operands_of(const Part& part, const std::vector<Operand>& values) {
  std::vector<Operand> operands;
  for (const int arg : part.args) operands.push_back(values[arg]);
  return operands;
}

std::vector<Operand> Formula::evaluate(std::span<const Value> inputs) const {
  std::vector<Operand> values;
  for (const Part& part : parts_) {
    if (part.function != nullptr) {
      values.push_back({part.function->value(operands_of(part, values))});
    } else {
      values.push_back(part.input >= 0 ? Operand{inputs[part.input]} : Operand{part.number, false});
    }
  }
  return values;
}

Value Formula::value(std::span<const Value> inputs) const { return evaluate(inputs).back().value; }

Value Formula::divided_by(int input, std::span<const Value> inputs) const {
  const std::vector<Operand> values = evaluate(inputs);
  // By part: the quotient, where the input cancels in it.
  std::vector<std::optional<Value>> cancelled;
  const auto quotient = [&](int part) {
    return cancelled[part] ? *cancelled[part] : values[part].value / inputs[input];
  };
  const auto cancel = [&](const Part& part) -> std::optional<Value> {
    if (part.input == input) return 1;
    if (part.function == nullptr) return part.input < 0 && part.number == 0 ? std::optional<Value>(0) : std::nullopt;
    const std::string_view name = part.function->name;
    std::vector<Operand> x = operands_of(part, values);
    const auto divide = [&](std::size_t i) { x[i] = {quotient(part.args[i])}; };
    const auto cancels = [&](std::size_t i) { return i < x.size() && cancelled[part.args[i]].has_value(); };

    if ((name == "^" || name == "pow") && cancels(0)) {
      return quotient(part.args[0]) * pow(x[0].value, x[1].value - 1);
    }
    if ((name == "*" || name == "/") && cancels(0)) {
      divide(0);
    } else if (name == "*" && cancels(1)) {
      divide(1);
    } else if ((name == "+" || name == "-") && (cancels(0) || cancels(1))) {
      for (std::size_t i = 0; i < x.size(); ++i) divide(i);
    } else if (name == "if" && (cancels(1) || cancels(2))) {
      divide(1);
      divide(2);
    } else {
      return std::nullopt;
    }
    return part.function->value(x);
  };
  for (const Part& part : parts_) cancelled.push_back(cancel(part));
  return quotient(static_cast<int>(parts_.size()) - 1);
}

Value Formula::derivative(int input, std::span<const Value> inputs) const {
  const std::vector<Operand> values = evaluate(inputs);
  std::vector<Value> slopes;
  for (const Part& part : parts_) {
    Value slope = part.input == input ? 1 : 0;
    if (part.function != nullptr && part.function->partial != nullptr) {
      const std::vector<Operand> x = operands_of(part, values);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const Value inner = slopes[part.args[i]];
        if (inner.literal() != 0.0) slope += product_or_zero(part.function->partial(x, i), inner);
      }
    }
    slopes.push_back(slope);
  }
  return slopes.back();
}

Value product_or_zero(Value a, Value b) {
  if (a.literal() == 0.0 || b.literal() == 0.0) return 0;
  return a.literal() || b.literal() ? a * b : select(seam(a && b), a * b, 0);
}

}  // namespace pathfold::script
