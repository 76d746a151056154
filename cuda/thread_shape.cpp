#include "cuda/thread_shape.hpp"

#include <algorithm>

namespace pathfold {
namespace {

// Eight paths use all the normal draws of a Philox call. Past these costs of a section, they lose more than that gain
// to spilled registers, as measured on an H200.
constexpr double kCostliestInSingle = 700;
constexpr double kCostliestInDouble = 140;
// Eight paths with more state than this leave a thread too few of its 128 registers.
constexpr int kMostStateWords = 12;
// A product with so long a vector waits on memory, and needs less of it with fewer, larger threads.
constexpr int kLongVector = 32;

// Four paths of longer code outgrow the registers and the instruction cache, and take twice as long to compile.
constexpr std::ptrdiff_t kLongestForSeveralPaths = 1600;

std::ptrdiff_t instructions_of(const Kernel& kernel) {
  std::ptrdiff_t count = 0;
  for (const Kernel::Code* code : {&kernel.step, &kernel.finish, &kernel.back}) {
    count += std::ranges::count_if(*code, [](const Node& node) { return !is_read_in_place(node.op); });
  }
  return count;
}

bool has_long_product(const Kernel::Code& code) {
  return std::ranges::any_of(code,
                             [](const Node& node) { return node.op == Op::triangular && node.width >= kLongVector; });
}

}  // namespace

ThreadShape shape_for_sums(const Kernel& kernel, Precision precision) {
  if (instructions_of(kernel) > kLongestForSeveralPaths) return {.lanes = 1};
  const bool is_single = precision == Precision::single;
  const KernelCost cost = cost_of(kernel);
  // A step's values all live on through its way back, so an adjoint sweep spills much sooner.
  const double costliest = (is_single ? kCostliestInSingle : kCostliestInDouble) / (kernel.projection ? 5 : 1);
  int state_words = 0;  // of one path, in registers
  for (const int width : kernel.state_widths) state_words += width > 4 ? 0 : width * (is_single ? 1 : 2);
  if (std::max(cost.once, cost.per_step) <= costliest && state_words <= kMostStateWords) return {.lanes = 8};
  if (state_words > 2 * kMostStateWords) return {.registers = 256};
  if (!is_single && (has_long_product(kernel.step) || has_long_product(kernel.finish))) return {.registers = 256};
  return {};
}

}  // namespace pathfold
