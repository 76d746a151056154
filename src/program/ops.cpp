#include "program/ops.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace pathfold {
namespace {

struct OpRow {
  std::string_view name;
  int operands;
};

#define PATHFOLD_OP_ROW(name, operands, meaning) OpRow{#name, operands},
constexpr std::array kOpRows{PATHFOLD_ELEMENTWISE_OPS(PATHFOLD_OP_ROW) PATHFOLD_STRUCTURAL_OPS(PATHFOLD_OP_ROW)};
#undef PATHFOLD_OP_ROW

}  // namespace

std::string_view name_of(Op op) { return kOpRows[static_cast<int>(op)].name; }

int operand_count(Op op) { return kOpRows[static_cast<int>(op)].operands; }

double evaluate(Op op, double a, double b, double c) {
  switch (op == Op::guard ? Op::select : op) {
#define PATHFOLD_OP_CASE(name, operands, meaning) \
  case Op::name: return (meaning);
    PATHFOLD_ELEMENTWISE_OPS(PATHFOLD_OP_CASE)
#undef PATHFOLD_OP_CASE
    default: throw std::logic_error("internal error: not an elementwise operation");
  }
}

}  // namespace pathfold
