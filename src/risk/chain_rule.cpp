#include "risk/chain_rule.hpp"

#include <numbers>
#include <stdexcept>

namespace pathfold {
namespace {

// At 0 the slope of a root or a logarithm is infinite, and that of its argument is usually 0: a variance that has been
// floored, or a spot that was absorbed. Their product is taken to be 0. A float holds the inverse of this.
constexpr double kSmallestDivisor = 1e-36;

Value inverse_or_zero(Value x) { return select(seam(x > kSmallestDivisor), reciprocal(x), 0); }

Value normal_density(Value z, Value log_factor = 0) {
  return exp(log_factor - 0.5 * z * z) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

}  // namespace

bool passes_slope(const Node& node, int operand) {
  switch (node.op) {
    case Op::floor:
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::both:
    case Op::either:
    case Op::sobol:
    case Op::read: return false;
    case Op::select:
    case Op::guard: return operand > 0;
    case Op::lookup: return operand == 0;
    case Op::max: return node.detail != kSeam;
    default: return !is_effect(node.op);
  }
}

std::optional<Choice> choice_of(Op op, const Primal& primal) {
  const auto& [a, b, c] = primal.operands;
  if (op == Op::select || op == Op::guard) return Choice{a, 1, 2};
  if (op == Op::min || op == Op::max) return Choice{seam(op == Op::min ? b < a : b > a), 1, 0};
  return std::nullopt;
}

Value chain(Op op, int operand, const Primal& primal, Value slope) {
  const auto& [a, b, c] = primal.operands;
  const Value result = primal.result;
  switch (op) {
    case Op::add: return slope;
    case Op::subtract: return operand == 0 ? slope : -slope;
    case Op::multiply:
    case Op::multiply_add: return operand == 2 ? slope : slope * primal.operands[1 - operand];
    case Op::divide: return operand == 0 ? slope * reciprocal(b) : slope * result * -reciprocal(b);
    case Op::reciprocal: return slope * result * -result;
    case Op::negate: return -slope;
    case Op::abs: return select(seam(a < 0), -slope, slope);
    case Op::sqrt: return slope * inverse_or_zero(result + result);
    case Op::exp: return slope * result;
    case Op::expm1: return slope * result + slope;
    case Op::log: return slope * inverse_or_zero(a);
    case Op::log1p: return slope * inverse_or_zero(1 + a);
    case Op::sin: return slope * cos(a);
    case Op::cos: return slope * -sin(a);
    case Op::normal_cdf: return slope * normal_density(a);
    case Op::tail_exponent: return select(seam(abs(a - 3) < 4), slope * normal_density(a, result), 0);
    default: throw std::logic_error("internal error: an operation has no derivative");
  }
}

Value chain_reduce(Op combining, const Primal& primal, Value slope) {
  const Value array = primal.operands[0];
  if (combining == Op::add) return slope;
  if (combining == Op::multiply) {
    const Value is_zero = seam(equal(array, 0));
    const Value others = select(is_zero, 1, array);
    return select(equal(reduce(Op::add, is_zero), is_zero), slope * reduce(Op::multiply, others) / others, 0);
  }
  // Elements that tie share the slope.
  const Value is_taken = seam(equal(array, primal.result));
  return select(is_taken, slope * reciprocal(max(reduce(Op::add, is_taken), 1)), 0);
}

}  // namespace pathfold
