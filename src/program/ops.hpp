// The one table of operations of a path program.
#pragma once

#include <cstdint>
#include <string_view>

// Elementwise operations: name, number of operands, and the meaning in terms of the doubles a, b and c.
// A back end supplies one function of the same name for each row, so a missing one does not compile, and the tests
// compare every row on every back end with its meaning. A condition is 1 or 0. NaN passes through min and max.
// clang-format off
#define PATHFOLD_ELEMENTWISE_OPS(ROW)                                   \
  ROW(add,           2, a + b)                                          \
  ROW(subtract,      2, a - b)                                          \
  ROW(multiply,      2, a * b)                                          \
  ROW(divide,        2, a / b)                                          \
  ROW(reciprocal,    1, 1 / a)                                          \
  ROW(multiply_add,  3, std::fma(a, b, c))                              \
  ROW(negate,        1, -a)                                             \
  ROW(abs,           1, std::abs(a))                                    \
  ROW(min,           2, b < a || std::isnan(b) ? b : a)                 \
  ROW(max,           2, b > a || std::isnan(b) ? b : a)                 \
  ROW(floor,         1, std::floor(a))                                  \
  ROW(sqrt,          1, std::sqrt(a))                                   \
  ROW(exp,           1, std::exp(a))                                    \
  ROW(expm1,         1, std::expm1(a))                                  \
  ROW(log,           1, std::log(a))                                    \
  ROW(log1p,         1, std::log1p(a))                                  \
  ROW(sin,           1, std::sin(a))                                    \
  ROW(cos,           1, std::cos(a))                                    \
  ROW(normal_cdf,    1, std::erfc(-a / std::numbers::sqrt2) / 2)        \
  ROW(tail_exponent, 1, -std::log(std::erfc(std::clamp(a, -1.0, 7.0) / std::numbers::sqrt2) / 2)) \
  ROW(less,          2, a < b ? 1.0 : 0.0)                              \
  ROW(less_equal,    2, a <= b ? 1.0 : 0.0)                             \
  ROW(equal,         2, a == b ? 1.0 : 0.0)                             \
  ROW(both,          2, a != 0 && b != 0 ? 1.0 : 0.0)                   \
  ROW(either,        2, a != 0 || b != 0 ? 1.0 : 0.0)                   \
  ROW(select,        3, a != 0 ? b : c)

// The operations that give a program its shape. `detail` is the node's integer of that name.
#define PATHFOLD_STRUCTURAL_OPS(ROW)                                                                          \
  ROW(literal,    0, "a number written into the code")                                                        \
  ROW(parameter,  0, "data that is the same for every step and path")                                         \
  ROW(column,     0, "data that is the same for every path")                                                  \
  ROW(normal,     0, "standard normal draws of the factors from `detail` on")                                 \
  ROW(uniform,    0, "uniform draws of the factors from `detail` on")                                         \
  ROW(sobol,      1, "the coordinates of the path's Sobol point from dimension a on, as random/sobol.hpp folds them") \
  ROW(state,      0, "state `detail` at the start of the step")                                               \
  ROW(last_state, 0, "state `detail` after the last step")                                                    \
  ROW(guard,      3, "select, where b is computed only if some path nearby needs it")                         \
  ROW(reduce,     1, "the elements of a, combined by the elementwise operation `detail`")                     \
  ROW(gather,     1, "the elements of a that index list `detail` names")                                      \
  ROW(concat,     2, "the elements of a, then those of b")                                                    \
  ROW(triangular, 2, "the lower-triangular square matrix a, which no path changes, times the vector b")       \
  ROW(lookup,     2, "the elements of a, which no path changes, at the whole numbers b, clamped to its size") \
  ROW(read,       1, "the slots a, which no path changes, of the buffer that earlier kernels have filled")     \
  ROW(tally,      3, "where a holds, adds b to the sums of output c")                                         \
  ROW(recall,     0, "on the way back: the value that this step put on the tape, as entry `detail`")          \
  ROW(counts,     0, "1 on the paths of the run, and 0 on those that only fill a round")                      \
  ROW(accumulate, 3, "where a holds, which no path changes, adds b over all paths to the slots from c on")    \
  ROW(scatter,    3, "adds b to slot a, and c to the next slot, path by path")                                \
  ROW(record,     1, "in a kernel: puts a on this step's tape, from position `detail` on")                    \
  ROW(store,      1, "in a kernel: sets state `detail` to a")                                                 \
  ROW(enter,      1, "in a kernel: opens a region that is skipped unless a holds for some path")              \
  ROW(leave,      0, "in a kernel: closes the region; its guards follow, `detail` of them")
// clang-format on

namespace pathfold {

#define PATHFOLD_OP_NAME(name, operands, meaning) name,
enum class Op : std::uint8_t { PATHFOLD_ELEMENTWISE_OPS(PATHFOLD_OP_NAME) PATHFOLD_STRUCTURAL_OPS(PATHFOLD_OP_NAME) };
#undef PATHFOLD_OP_NAME

// The `detail` of a comparison or a floor that is a `seam`, and of the `max` that `detach` makes.
constexpr int kSeam = 1;

constexpr bool is_elementwise(Op op) { return op < Op::literal; }

// These compute nothing: their users read them where they are.
constexpr bool is_read_in_place(Op op) {
  return op == Op::literal || op == Op::parameter || op == Op::column || op == Op::state;
}

// These differ from path to path even if their operands do not.
constexpr bool always_varies(Op op) {
  return op == Op::tally || op == Op::read || op == Op::sobol || op == Op::accumulate || op == Op::scatter;
}

// These only act, and give no value.
constexpr bool is_effect(Op op) {
  return op == Op::tally || op == Op::accumulate || op == Op::scatter || op == Op::record;
}

std::string_view name_of(Op op);
int operand_count(Op op);
// The meaning of an elementwise operation or a guard.
double evaluate(Op op, double a, double b = 0, double c = 0);

}  // namespace pathfold
