#include "script/functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "script/parser.hpp"

namespace pathfold::script {
namespace {

template <Op op>
Value unary(Operands x) {
  return apply(op, x[0].value);
}

template <Op op>
Value folded(Operands x) {
  Value result = x[0].value;
  for (const Operand& next : x.subspan(1)) result = apply(op, result, next.value);
  return result;
}

// 1 for the first operand that equals the extreme, and 0 for the others.
template <Op op>
Value extreme_partial(Operands x, std::size_t i) {
  // Only Milstein's term reads it, and that has a mean of 0 on either side.
  const Value is_extreme = seam(equal(x[i].value, folded<op>(x)));
  return i == 0 ? is_extreme : is_extreme && !seam(equal(x[i].value, folded<op>(x.first(i))));
}

Value compared(Value result, Operands x) { return unless_nan(unless_nan(result, x[0]), x[1]); }
Value sign_of(Value x) { return (x > 0) - (x < 0); }
Value tanh_of(Value x) {
  const Value decay = expm1(-2 * abs(x));
  return (seam(x > 0) - seam(x < 0)) * -decay / (decay + 2);
}
Value power(Operands x) { return pow(x[0].value, x[1].value); }
Value power_partial(Operands x, std::size_t i) {
  return i == 0 ? x[1].value * pow(x[0].value, x[1].value - 1) : power(x) * log(x[0].value);
}
Value disjunction(Operands x) {
  const Value either = x[0].value || x[1].value;
  return unless_nan(x[1].may_be_nan ? select(x[0].value, 1, unless_nan(either, x[1])) : either, x[0]);
}

using enum MakesNan;
using Index = std::size_t;
constexpr double kNormalPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

// clang-format off
constexpr Function kFunctions[] = {
    {"+", 1, never, [](Operands x) { return x[0].value; }, [](Operands, Index) { return Value(1); }},
    {"-", 1, never, unary<Op::negate>, [](Operands, Index) { return Value(-1); }},
    {"+", 2, unless_scaled, folded<Op::add>, [](Operands, Index) { return Value(1); }},
    {"-", 2, unless_scaled, folded<Op::subtract>, [](Operands, Index i) { return Value(i == 0 ? 1 : -1); }},
    {"*", 2, unless_scaled, folded<Op::multiply>, [](Operands x, Index i) { return x[1 - i].value; }},
    {"/", 2, unless_scaled, folded<Op::divide>,
     [](Operands x, Index i) { return i == 0 ? 1 / x[1].value : -x[0].value / (x[1].value * x[1].value); }},
    {"^", 2, sometimes, power, power_partial},
    {"<", 2, never, [](Operands x) { return compared(x[0].value < x[1].value, x); }},
    {"<=", 2, never, [](Operands x) { return compared(x[0].value <= x[1].value, x); }},
    {">", 2, never, [](Operands x) { return compared(x[0].value > x[1].value, x); }},
    {">=", 2, never, [](Operands x) { return compared(x[0].value >= x[1].value, x); }},
    {"==", 2, never, [](Operands x) { return compared(equal(x[0].value, x[1].value), x); }},
    {"!=", 2, never, [](Operands x) { return compared(!equal(x[0].value, x[1].value), x); }},
    {"not", 1, never, [](Operands x) { return negation(x[0]).value; }},
    {"and", 2, never, [](Operands x) { return conjunction(x[0], x[1]).value; }},
    {"or", 2, never, disjunction},
    {"if", 3, never, [](Operands x) { return choose(x[0], x[1], x[2]).value; },
     [](Operands x, Index i) { return select(x[0].value, i == 1, i == 2); }},
    {"abs", 1, never, unary<Op::abs>, [](Operands x, Index) { return sign_of(x[0].value); }},
    {"sign", 1, never, [](Operands x) { return unless_nan(sign_of(x[0].value), x[0]); }},
    {"floor", 1, never, unary<Op::floor>},
    {"ceil", 1, never, [](Operands x) { return -floor(-x[0].value); }},
    {"round", 1, never, [](Operands x) { return sign_of(x[0].value) * floor(abs(x[0].value) + 0.5); }},
    {"min", Function::kTwoOrMore, never, folded<Op::min>, extreme_partial<Op::min>},
    {"max", Function::kTwoOrMore, never, folded<Op::max>, extreme_partial<Op::max>},
    {"sqrt", 1, sometimes, unary<Op::sqrt>, [](Operands x, Index) { return 0.5 / sqrt(x[0].value); }},
    {"pow", 2, sometimes, power, power_partial},
    {"exp", 1, never, unary<Op::exp>, [](Operands x, Index) { return exp(x[0].value); }},
    {"expm1", 1, never, unary<Op::expm1>, [](Operands x, Index) { return exp(x[0].value); }},
    {"log", 1, sometimes, unary<Op::log>, [](Operands x, Index) { return 1 / x[0].value; }},
    {"log1p", 1, sometimes, unary<Op::log1p>, [](Operands x, Index) { return 1 / (1 + x[0].value); }},
    {"sin", 1, sometimes, unary<Op::sin>, [](Operands x, Index) { return cos(x[0].value); }},
    {"cos", 1, sometimes, unary<Op::cos>, [](Operands x, Index) { return -sin(x[0].value); }},
    {"tanh", 1, never, [](Operands x) { return tanh_of(x[0].value); },
     [](Operands x, Index) { return 1 - tanh_of(x[0].value) * tanh_of(x[0].value); }},
    {"normal_cdf", 1, never, unary<Op::normal_cdf>,
     [](Operands x, Index) { return kNormalPeak * exp(-0.5 * x[0].value * x[0].value); }},
};
// clang-format on

constexpr int kMaxOperands = 64;

}  // namespace

const Function* find_function(const Term& call, Source& source, const std::vector<std::string>& other_names) {
  const std::string& name = call.word.text;
  const int count = static_cast<int>(call.args.size());
  const Function* named = nullptr;
  for (const Function& function : kFunctions) {
    if (function.name != name) continue;
    named = &function;
    if (function.operands == Function::kTwoOrMore ? count >= 2 && count <= kMaxOperands : count == function.operands) {
      return named;
    }
  }
  if (named == nullptr) {
    std::vector<std::string> known = other_names;
    for (const Function& function : kFunctions) {
      if (is_valid_name(function.name)) known.emplace_back(function.name);
    }
    source.unknown("function", call.word, known);
  } else if (named->operands == Function::kTwoOrMore) {
    source.problem(call.word.at, fmt::format("\"{}\" takes 2 to {} arguments, found {}", name, kMaxOperands, count));
  } else {
    source.problem(call.word.at, fmt::format("\"{}\" takes {} argument{}, found {}", name, named->operands,
                                             named->operands == 1 ? "" : "s", count));
  }
  return nullptr;
}

Value unless_nan(Value result, const Operand& operand) {
  return operand.may_be_nan ? select(seam(equal(operand.value, operand.value)), result, std::nan("")) : result;
}

Operand choose(const Operand& condition, const Operand& if_true, const Operand& if_false) {
  return {unless_nan(select(condition.value, if_true.value, if_false.value), condition),
          condition.may_be_nan || if_true.may_be_nan || if_false.may_be_nan};
}

Operand conjunction(const Operand& first, const Operand& second) {
  const Value both = first.value && second.value;
  return {unless_nan(second.may_be_nan ? select(first.value, unless_nan(both, second), 0) : both, first),
          first.may_be_nan || second.may_be_nan};
}

Operand negation(const Operand& condition) { return {unless_nan(!condition.value, condition), condition.may_be_nan}; }

}  // namespace pathfold::script
