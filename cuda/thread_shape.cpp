#include "cuda/thread_shape.hpp"

#include <algorithm>

namespace pathfold {
namespace {

// Eight paths use all the normal draws of a Philox call. Past these costs of a section, they lose more than that gain
// to spilled registers, as measured on an H200.
constexpr double kCostliestInSingle = 700;
constexpr double kCostliestInDouble = 140;
// A product with so long a vector waits on memory, and needs less of it with fewer, larger threads.
constexpr int kLongVector = 32;

bool has_long_product(const Kernel::Code& code) {
  return std::ranges::any_of(code, [](const Node& node) { return node.op == Op::triangular && node.width >= kLongVector; });
}

}  // namespace

ThreadShape shape_for_sums(const Kernel& kernel, Precision precision) {
  const bool is_single = precision == Precision::single;
  const KernelCost cost = cost_of(kernel);
  if (std::max(cost.once, cost.per_step) <= (is_single ? kCostliestInSingle : kCostliestInDouble)) return {.lanes = 8};
  if (!is_single && (has_long_product(kernel.step) || has_long_product(kernel.finish))) return {.registers = 256};
  return {};
}

}  // namespace pathfold
