#include <algorithm>
#include <map>
#include <numeric>

#include "book/sharing.hpp"

namespace pathfold {
namespace {

// Storing a draw and reading it costs about as much as drawing it twice.
constexpr std::size_t kFewestRowsToShareDraws = 3;
constexpr std::size_t kMostDrawsOfASet = 1 << 14;

using Factor = std::pair<Op, int>;

std::vector<Factor> factors_of(const Kernel& kernel) {
  std::vector<Factor> factors;
  for (const Kernel::Code* code : {&kernel.step, &kernel.finish}) {
    for (const Node& node : *code) {
      if (node.op != Op::normal && node.op != Op::uniform) continue;
      for (int i = 0; i < node.width; ++i) factors.emplace_back(node.op, node.detail + i);
    }
  }
  return factors;
}

// Stores one factor's draw on each step.
Program drawing(Op kind, int steps) {
  Builder builder(std::max(steps, 2));  // always a loop, so that one kernel serves
  std::vector<int> all(builder.steps());
  std::iota(all.begin(), all.end(), 0);
  builder.output_on_steps(kind == Op::normal ? builder.normal() : builder.uniform(), all);
  return std::move(builder).finish();
}

}  // namespace

std::vector<RowList> share_draws(std::span<RowSet> sets, RowCatalogue& catalogue, RowProgram& program) {
  std::vector<RowSet*> readers;
  std::map<Factor, int> steps;
  for (RowSet& set : sets) {
    const std::vector<Factor> factors = factors_of(set.kernel);
    const int longest = std::ranges::max(set.rows, {}, &Row::steps).steps;
    if (set.rows.size() < kFewestRowsToShareDraws || factors.size() * longest > kMostDrawsOfASet) continue;
    readers.push_back(&set);
    for (const Factor& factor : factors) steps[factor] = std::max(steps[factor], longest);
  }

  std::map<Factor, int> first_slots;
  for (const auto& [factor, count] : steps) {
    first_slots[factor] = program.slots;
    catalogue.add(catalogue.lower(drawing(factor.first, count)),
                  {.steps = count, .first_output = program.slots, .first_factor = factor.second}, -1);
    program.slots += count;
  }
  for (RowSet* set : readers) {
    for (const Factor& factor : factors_of(set->kernel)) {
      set->draw_slots.resize(std::max<std::size_t>(set->draw_slots.size(), factor.second + 1));
      set->draw_slots[factor.second] = first_slots.at(factor);
    }
  }
  return catalogue.take_lists();
}

}  // namespace pathfold
