#include "program/value.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/errors.hpp"
#include "program/builder.hpp"

namespace pathfold {
namespace {

constexpr int kLargestMultipliedPower = 16;

bool has_op(const Value& value, Op op) {
  const Node* node = Builder::node_of(value);
  return node != nullptr && node->op == op;
}

bool is_condition(const Value& value) {
  return std::ranges::any_of(std::array{Op::less, Op::less_equal, Op::equal, Op::both, Op::either},
                             [&](Op op) { return has_op(value, op); });
}

// Only rules that keep every value as it is, NaN included; so x * 0 stays.
std::optional<Value> simplified(Op op, const Value& a, const Value& b, const Value& c) {
  switch (op) {
    case Op::add: return a.is(0) ? b : b.is(0) ? std::optional(a) : std::nullopt;
    case Op::subtract: return b.is(0) ? a : a.is(0) ? std::optional(-b) : std::nullopt;
    case Op::multiply: return a.is(1) ? b : b.is(1) ? std::optional(a) : std::nullopt;
    case Op::divide: return b.is(1) ? std::optional(a) : std::nullopt;
    case Op::negate: return has_op(a, Op::negate) ? std::optional(Builder::operand(a, 0)) : std::nullopt;
    case Op::min:
    case Op::max: return a.is(b) ? std::optional(a) : std::nullopt;
    case Op::both:
    case Op::either: {
      const double neutral = op == Op::both ? 1 : 0;
      if (a.is(1 - neutral) || b.is(1 - neutral)) return 1 - neutral;
      if (a.is(neutral) && is_condition(b)) return b;
      return b.is(neutral) && is_condition(a) ? std::optional(a) : std::nullopt;
    }
    case Op::select:
    case Op::guard:
      if (a.literal()) return a.is(0) ? c : b;
      return b.is(c) ? std::optional(b) : std::nullopt;
    default: return std::nullopt;
  }
}

// a (b x) becomes (a b) x where only x depends on the path, so that the host does one of the two products.
std::optional<Value> with_factors_joined(const Value& factor, const Value& product) {
  if (factor.varies_by_path() || !product.varies_by_path() || !has_op(product, Op::multiply)) return std::nullopt;
  for (int side = 0; side < 2; ++side) {
    const Value other = Builder::operand(product, side);
    if (!other.varies_by_path()) return (factor * other) * Builder::operand(product, 1 - side);
  }
  return std::nullopt;
}

void require_same_on_all_paths(const Value& value) {
  require(!value.varies_by_path(), "a table or matrix depends on the path");
}

}  // namespace

int Value::width() const { return builder_ == nullptr ? 1 : Builder::node_of(*this)->width; }

std::optional<double> Value::literal() const { return builder_ == nullptr ? std::optional(literal_) : std::nullopt; }

bool Value::varies_by_path() const { return builder_ != nullptr && Builder::node_of(*this)->varies == Varies::by_path; }

bool Value::is(const Value& other) const {
  return builder_ == other.builder_ && node_ == other.node_ && literal_ == other.literal_;
}

Value apply(Op op, Value a, Value b, Value c) {
  if (a.literal() && b.literal() && c.literal()) return evaluate(op, *a.literal(), *b.literal(), *c.literal());
  const int width = std::max({a.width(), b.width(), c.width()});
  for (const Value& operand : {a, b, c}) require(operand.width() == 1 || operand.width() == width, "widths differ");
  std::optional<Value> simpler = simplified(op, a, b, c);
  if (!simpler && op == Op::multiply)
    simpler = a.varies_by_path() ? with_factors_joined(b, a) : with_factors_joined(a, b);
  return simpler && simpler->width() == width ? *simpler : Builder::combine(op, width, {a, b, c});
}

Value pow(Value base, Value exponent) {
  if (const std::optional<double> power = exponent.literal()) {
    if (*power == 0.5) return sqrt(base);
    if (*power == 0) return select(seam(equal(base, base)), 1, base);
    if (*power == std::floor(*power) && std::abs(*power) <= kLargestMultipliedPower) {
      Value product = 1;
      for (int rest = static_cast<int>(std::abs(*power)); rest > 0; rest /= 2, base *= base) {
        if (rest % 2 == 1) product *= base;
      }
      return *power < 0 ? 1 / product : product;
    }
  }
  // An exponent is usually a parameter, and then the host works out what a negative base does.
  const Value half = 0.5 * exponent;
  const Value sign = select(equal(floor(exponent), exponent), select(equal(floor(half), half), 1, -1), std::nan(""));
  return select(equal(exponent, 0), 1, select(seam(base < 0), sign, 1) * exp(exponent * log(abs(base))));
}

Value guard(Value condition, Value if_true, Value if_false) { return apply(Op::guard, condition, if_true, if_false); }

Value seam(Value condition) {
  if (!is_condition(condition) && !has_op(condition, Op::floor)) return condition;
  const Op op = Builder::node_of(condition)->op;
  const Value a = Builder::operand(condition, 0);
  const Value b = op == Op::floor ? 0 : Builder::operand(condition, 1);
  if ((op == Op::both || op == Op::either) && is_condition(a) && is_condition(b)) return apply(op, seam(a), seam(b));
  return Builder::combine(op, condition.width(), {a, b}, kSeam);
}

Value detach(Value value) {
  return value.literal() ? value : Builder::combine(Op::max, value.width(), {value, value}, kSeam);
}

Value reduce(Op op, Value array) {
  require(op == Op::add || op == Op::multiply || op == Op::min || op == Op::max, "cannot reduce with this operation");
  return array.width() == 1 ? array : Builder::combine(Op::reduce, 1, {array}, static_cast<int>(op));
}

Value gather(Value array, std::span<const int> indices) { return Builder::gather(array, indices); }

Value element(Value array, int index) { return gather(array, std::array{index}); }

Value concat(std::span<const Value> parts) {
  require(!parts.empty(), "an array needs an element");
  return parts.size() == 1 ? parts[0] : Builder::concat(parts);
}

Value stretch(Value value, int width) {
  if (value.width() == width) return value;
  require(value.width() == 1, "only a single number stretches");
  return gather(value, std::vector<int>(width, 0));
}

Value triangular_product(Value matrix, Value vector) {
  require(matrix.width() == vector.width() * vector.width(), "the matrix does not fit the vector");
  require_same_on_all_paths(matrix);
  return vector.width() == 1 ? matrix * vector : Builder::combine(Op::triangular, vector.width(), {matrix, vector});
}

// The upper triangle is the lower one of the matrix with its rows and columns reversed. Both hold the diagonal.
Value matrix_product(Value matrix, Value vector) {
  // So short an array stays in registers, where a sum of columns takes half the operations of two triangles.
  constexpr int kLongestInRegisters = 4;
  if (const int size = vector.width(); size <= kLongestInRegisters) {
    Value sum = 0;
    for (int j = 0; j < size; ++j) {
      std::vector<int> column;
      for (int i = 0; i < size; ++i) column.push_back(i * size + j);
      sum += gather(matrix, column) * element(vector, j);
    }
    return sum;
  }
  const auto reversed = [](Value array) {
    std::vector<int> indices(array.width());
    std::iota(indices.rbegin(), indices.rend(), 0);
    return gather(array, indices);
  };
  std::vector<int> diagonal;
  for (int i = 0; i < matrix.width(); i += vector.width() + 1) diagonal.push_back(i);
  const Value upper = reversed(triangular_product(reversed(matrix), reversed(vector)));
  return -gather(matrix, diagonal) * vector + (triangular_product(matrix, vector) + upper);
}

Value lookup(Value table, Value index) {
  require_same_on_all_paths(table);
  if (table.width() == 1 && index.width() == 1) return table;
  return Builder::combine(Op::lookup, index.width(), {table, index});
}

}  // namespace pathfold
