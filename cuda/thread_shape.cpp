#include "cuda/thread_shape.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "cuda/launch_arguments.hpp"

namespace pathfold {
namespace {

// Several paths in a thread share each Philox call, table read and branch, until their values outgrow the registers and
// their code the instruction cache. All limits here were measured on an H200.
constexpr ThreadShape kTwoPaths{.lanes = 2, .round_paths = 2 * kBlockThreads};
// Its blocks are small, so that few rounds still reach every multiprocessor.
constexpr ThreadShape kOnePath{.lanes = 1, .round_paths = kBlockThreads};
// One path leaves the registers for longer arrays, which more than halves their time.
constexpr ThreadShape kUnrolledShape{.lanes = 1, .registers = 256, .longest_unrolled = 8, .round_paths = kBlockThreads};

// The costs of a section, and the words of state, up to which eight paths win.
constexpr double kCostliestInSingle = 700;
constexpr double kCostliestInDouble = 140;
constexpr int kMostWordsForEight = 12;
// Up to here, a thread's state leaves it enough of 128 registers, and of 256.
constexpr int kFewStateRegisters = 104;
constexpr int kMostStateRegisters = 200;
// In instructions. A way back is a loop of its own, so an adjoint sweep may be longer.
constexpr int kLongestForSeveralPaths = 1000;
constexpr int kLongestSweepForSeveralPaths = 1500;
constexpr int kLongestForFourInSingle = 580;
constexpr int kLongestForFourInDouble = 380;
constexpr int kLongestSweepForFourInDouble = 220;
// A product with so long a vector waits on memory, and needs less of it with fewer, larger threads.
constexpr int kLongVector = 32;
constexpr int kLongestStateInRegisters = 10;
// More would take too long to compile.
constexpr int kMostUnrolledInstructions = 16000;

// Calls visit(node) for each instruction.
void for_each_instruction(const Kernel& kernel, const auto& visit) {
  for (const Kernel::Code* code : {&kernel.step, &kernel.finish, &kernel.back}) {
    for (const Node& node : *code) {
      if (!is_read_in_place(node.op)) visit(node);
    }
  }
}

// With arrays up to this length unrolled.
int instructions_of(const Kernel& kernel, int longest_unrolled = 1) {
  int count = 0;
  for_each_instruction(kernel, [&](const Node& node) { count += node.width <= longest_unrolled ? node.width : 1; });
  return count;
}

// Of one path, in states up to this length.
int state_words_of(const Kernel& kernel, Precision precision, int longest = ThreadShape().longest_unrolled) {
  int numbers = 0;
  for (const int width : kernel.state_widths) numbers += width <= longest ? width : 0;
  return precision == Precision::single ? numbers : 2 * numbers;
}

bool gains_from_unrolling(const Kernel& kernel) {
  const int unrolled = instructions_of(kernel, kUnrolledShape.longest_unrolled);
  return unrolled > instructions_of(kernel, ThreadShape().longest_unrolled) && unrolled <= kMostUnrolledInstructions;
}

bool has_long_product(const Kernel& kernel) {
  bool found = false;
  for_each_instruction(
      kernel, [&](const Node& node) { found = found || (node.op == Op::triangular && node.width >= kLongVector); });
  return found;
}

ThreadShape with_room_for(int state_words, ThreadShape shape) {
  if (shape.lanes * state_words > kFewStateRegisters) shape.registers = 256;
  return shape;
}

// Four paths of a few assets wait for memory in double precision, and with the many states of a Brownian bridge.
std::optional<ThreadShape> shape_with_arrays_in_registers(const Kernel& kernel, Precision precision) {
  const int words = state_words_of(kernel, precision, kLongestStateInRegisters);
  const bool has_bridge = !kernel.sobol_table.empty();
  if (kernel.projection || words == state_words_of(kernel, precision) || words > kMostStateRegisters ||
      (precision == Precision::single && !has_bridge) ||
      instructions_of(kernel, kLongestStateInRegisters) > kMostUnrolledInstructions / 3)
    return std::nullopt;
  ThreadShape shape = has_bridge || 2 * words > kFewStateRegisters ? kOnePath : kTwoPaths;
  shape.registers = shape.lanes == 1 && words < kFewStateRegisters ? 168 : 256;
  shape.longest_unrolled = kLongestStateInRegisters;
  return shape;
}

bool suits_four_paths(const Kernel& kernel, Precision precision) {
  if (kernel.step.empty()) return true;
  const int words = state_words_of(kernel, precision);
  const int instructions = instructions_of(kernel, ThreadShape().longest_unrolled);
  if (precision == Precision::single)
    return 4 * words <= kMostStateRegisters && (kernel.projection || instructions <= kLongestForFourInSingle);
  return 4 * words <= kFewStateRegisters &&
         instructions <= (kernel.projection ? kLongestSweepForFourInDouble : kLongestForFourInDouble);
}

}  // namespace

ThreadShape shape_for_sums(const Kernel& kernel, Precision precision) {
  const bool is_single = precision == Precision::single;
  const int words = state_words_of(kernel, precision);
  const int longest = kernel.projection ? kLongestSweepForSeveralPaths : kLongestForSeveralPaths;
  if (instructions_of(kernel) > longest || 2 * words > kMostStateRegisters)
    return gains_from_unrolling(kernel) ? kUnrolledShape : with_room_for(words, kOnePath);
  if (const std::optional<ThreadShape> shape = shape_with_arrays_in_registers(kernel, precision)) return *shape;
  const KernelCost cost = cost_of(kernel);
  // A step's values all live on through its way back, so an adjoint sweep spills much sooner.
  const double costliest = (is_single ? kCostliestInSingle : kCostliestInDouble) / (kernel.projection ? 5 : 1);
  if (std::max(cost.once, cost.per_step) <= costliest && words <= kMostWordsForEight) return {.lanes = 8};
  if (!is_single && has_long_product(kernel)) return {.registers = 256};
  // Unrolled arrays of assets need as many registers again for the values of a step.
  const bool has_short_arrays = words > state_words_of(kernel, precision, 1);
  if (!suits_four_paths(kernel, precision)) return with_room_for(has_short_arrays ? 5 * words / 2 : words, kTwoPaths);
  const bool has_state_in_memory = words < state_words_of(kernel, precision, std::numeric_limits<int>::max());
  if (!is_single && !kernel.projection && !kernel.step.empty() && !has_state_in_memory) return {.registers = 168};
  return with_room_for(words, {});
}

ThreadShape shape_for_recording(const Kernel& kernel, u64 paths) {
  constexpr u64 kMostPaths = 1 << 18;  // more fill a GPU anyway, and then gain from sharing their draws
  return paths <= kMostPaths && gains_from_unrolling(kernel) ? kUnrolledShape : ThreadShape{};
}

}  // namespace pathfold
