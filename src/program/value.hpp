// The values that models and payoffs compute with. Using one records a node of the path program.
#pragma once

#include <optional>
#include <span>

#include "program/ops.hpp"

namespace pathfold {

class Builder;

// A number or an array of numbers on each path. In elementwise operations a width of 1 stretches to any other.
// There is no conversion to bool: a condition differs from path to path, so use `select`.
class Value {
 public:
  // A literal is part of the kernel's text. Pass anything that varies between jobs as a parameter instead.
  Value(double literal = 0) : literal_(literal) {}  // NOLINT(google-explicit-constructor)

  int width() const;
  std::optional<double> literal() const;
  // False for what the host can compute.
  bool varies_by_path() const;
  // True if both are the same node or the same literal.
  bool is(const Value& other) const;

 private:
  friend class Builder;
  Value(Builder* builder, int node) : builder_(builder), node_(node) {}

  Builder* builder_ = nullptr;
  int node_ = -1;
  double literal_ = 0;
};

// Any row of the table of elementwise operations.
Value apply(Op op, Value a, Value b = {}, Value c = {});

inline Value operator+(Value a, Value b) { return apply(Op::add, a, b); }
inline Value operator-(Value a, Value b) { return apply(Op::subtract, a, b); }
inline Value operator*(Value a, Value b) { return apply(Op::multiply, a, b); }
inline Value operator/(Value a, Value b) { return apply(Op::divide, a, b); }
inline Value operator-(Value a) { return apply(Op::negate, a); }
inline Value& operator+=(Value& a, Value b) { return a = a + b; }
inline Value& operator-=(Value& a, Value b) { return a = a - b; }
inline Value& operator*=(Value& a, Value b) { return a = a * b; }

inline Value operator<(Value a, Value b) { return apply(Op::less, a, b); }
inline Value operator<=(Value a, Value b) { return apply(Op::less_equal, a, b); }
inline Value operator>(Value a, Value b) { return b < a; }
inline Value operator>=(Value a, Value b) { return b <= a; }
inline Value equal(Value a, Value b) { return apply(Op::equal, a, b); }
inline Value operator&&(Value a, Value b) { return apply(Op::both, a, b); }
inline Value operator||(Value a, Value b) { return apply(Op::either, a, b); }
inline Value operator!(Value a) { return equal(a, 0); }

// Within two units in the last place, and in single precision much quicker than a division, which is rounded correctly.
inline Value reciprocal(Value a) { return apply(Op::reciprocal, a); }
inline Value abs(Value a) { return apply(Op::abs, a); }
inline Value min(Value a, Value b) { return apply(Op::min, a, b); }
inline Value max(Value a, Value b) { return apply(Op::max, a, b); }
inline Value floor(Value a) { return apply(Op::floor, a); }
inline Value sqrt(Value a) { return apply(Op::sqrt, a); }
inline Value exp(Value a) { return apply(Op::exp, a); }
inline Value expm1(Value a) { return apply(Op::expm1, a); }
inline Value log(Value a) { return apply(Op::log, a); }
inline Value log1p(Value a) { return apply(Op::log1p, a); }
inline Value sin(Value a) { return apply(Op::sin, a); }
inline Value cos(Value a) { return apply(Op::cos, a); }
inline Value normal_cdf(Value a) { return apply(Op::normal_cdf, a); }
// -log P(Z > z) for z clamped to [-1, 7]: turns a normal draw into an exponential one.
inline Value tail_exponent(Value z) { return apply(Op::tail_exponent, z); }
// A negative base needs a whole exponent. A small literal one is multiplied out.
Value pow(Value base, Value exponent);

inline Value select(Value condition, Value if_true, Value if_false) {
  return apply(Op::select, condition, if_true, if_false);
}
// A select whose first arm is rare and costly: it is skipped where no path nearby needs it.
Value guard(Value condition, Value if_true, Value if_false);
// The same comparison, `floor` or logic of comparisons, with the promise that no price jumps where it changes. Greeks
// then leave it as it is, where they would otherwise measure the jump.
Value seam(Value condition);
// The same number, with no derivative.
Value detach(Value value);

// Combines the elements, first to last, with add, multiply, min or max.
Value reduce(Op op, Value array);
Value gather(Value array, std::span<const int> indices);
Value element(Value array, int index);
// Literals alone make no array, here or in `stretch`: use a parameter.
Value concat(std::span<const Value> parts);
// Repeats a single number; an array of that width is returned as it is.
Value stretch(Value value, int width);
// `matrix` is a full square, row by row, that no path changes; only its lower triangle is read.
Value triangular_product(Value matrix, Value vector);
// The same for all of the matrix.
Value matrix_product(Value matrix, Value vector);
// table[index] for a table that no path changes. The index is a whole number, and is clamped to the table.
Value lookup(Value table, Value index);

}  // namespace pathfold
