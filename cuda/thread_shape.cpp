#include "cuda/thread_shape.hpp"

#include <algorithm>

#include "cuda/launch_arguments.hpp"

namespace pathfold {
namespace {

// Eight paths use all the normal draws of a Philox call. Past these costs of a section, they lose more than that gain
// to spilled registers, as measured on an H200.
constexpr double kCostliestInSingle = 700;
constexpr double kCostliestInDouble = 140;
// Eight paths with more state than this leave a thread too few of its 128 registers.
constexpr int kMostStateWords = 12;
constexpr int kFewestBridgeNumbers = 16;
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

// One path leaves the registers for longer arrays, which more than halves their time. Its blocks are small, so that
// few rounds still reach every multiprocessor.
constexpr ThreadShape kUnrolledShape{.lanes = 1, .registers = 256, .longest_unrolled = 8, .round_paths = kBlockThreads};
// More would take too long to compile.
constexpr int kMostUnrolledInstructions = 16000;

bool gains_from_unrolling(const Kernel& kernel) {
  int instructions = 0;
  bool has_such_arrays = false;
  for (const Kernel::Code* code : {&kernel.step, &kernel.finish, &kernel.back}) {
    for (const Node& node : *code) {
      if (is_read_in_place(node.op)) continue;
      const bool is_unrolled = node.width <= kUnrolledShape.longest_unrolled;
      instructions += is_unrolled ? node.width : 1;
      has_such_arrays = has_such_arrays || (is_unrolled && node.width > ThreadShape().longest_unrolled);
    }
  }
  return has_such_arrays && instructions <= kMostUnrolledInstructions;
}

bool has_long_product(const Kernel::Code& code) {
  return std::ranges::any_of(code,
                             [](const Node& node) { return node.op == Op::triangular && node.width >= kLongVector; });
}

}  // namespace

ThreadShape shape_for_sums(const Kernel& kernel, Precision precision) {
  if (instructions_of(kernel) > kLongestForSeveralPaths)
    return gains_from_unrolling(kernel) ? kUnrolledShape : ThreadShape{.lanes = 1};
  const bool is_single = precision == Precision::single;
  const KernelCost cost = cost_of(kernel);
  // A step's values all live on through its way back, so an adjoint sweep spills much sooner.
  const double costliest = (is_single ? kCostliestInSingle : kCostliestInDouble) / (kernel.projection ? 5 : 1);
  int state_words = 0;  // of one path, in registers
  for (const int width : kernel.state_widths) state_words += width > 4 ? 0 : width * (is_single ? 1 : 2);
  if (std::max(cost.once, cost.per_step) <= costliest && state_words <= kMostStateWords) return {.lanes = 8};
  // Few steps touch the states of a Brownian bridge. With three or four factors they are most of the state, and a third
  // block on a multiprocessor gains more than their spills cost.
  const bool has_bridge = !kernel.sobol_table.empty() && !kernel.projection &&
                          state_words > kFewestBridgeNumbers * (is_single ? 1 : 2) &&
                          state_words <= 5 * kMostStateWords;
  if (state_words > 2 * kMostStateWords) return {.registers = has_bridge ? 168 : 256};
  if (!is_single && (has_long_product(kernel.step) || has_long_product(kernel.finish))) return {.registers = 256};
  return {};
}

ThreadShape shape_for_recording(const Kernel& kernel, u64 paths) {
  constexpr u64 kMostPaths = 1 << 18;  // more fill a GPU anyway, and then gain from sharing their draws
  return paths <= kMostPaths && gains_from_unrolling(kernel) ? kUnrolledShape : ThreadShape{};
}

}  // namespace pathfold
