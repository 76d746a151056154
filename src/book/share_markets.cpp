#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "book/sharing.hpp"

namespace pathfold {
namespace {

// Calls visit(key) once for each number in the rows' data that a `read` takes for a slot.
template <class Visit>
void for_each_key(std::span<const RowList> lists, RowProgram& program, Visit visit) {
  std::map<std::pair<int, int>, int> steps_seen;  // by column: rows share tables, or their starts
  for (const RowList& list : lists) {
    std::set<std::tuple<Op, int, int>> leaves;
    for (const Kernel::Code* code : {&list.kernel.step, &list.kernel.finish}) {
      for (const Node& node : *code) {
        if (node.op == Op::read) leaves.emplace((*code)[node.args[0]].op, (*code)[node.args[0]].detail, node.width);
      }
    }
    for (const auto& [kind, offset, width] : leaves) {
      for (const Row& row : list.rows) {
        for (int at = offset; at < offset + width; ++at) {
          if (kind == Op::parameter) {
            visit(program.constants[row.constants + at]);
          } else {
            for (int& step = steps_seen[{row.table, at}]; step < row.steps; ++step)
              visit(program.tables[row.table + step * row.row_stride + at]);
          }
        }
      }
    }
  }
}

}  // namespace

std::vector<RowList> share_markets(std::span<const std::unique_ptr<SharedMarket>> markets,
                                   std::span<const RowList> lists, RowCatalogue& catalogue, RowProgram& program) {
  if (markets.empty()) return {};
  constexpr int kUnread = -1;
  std::vector<int> slots(static_cast<std::size_t>(markets.back()->end_key()), kUnread);
  for_each_key(lists, program, [&](double key) { slots[static_cast<std::size_t>(key)] = 0; });

  std::size_t key = program.slots;
  std::iota(slots.begin(), slots.begin() + program.slots, 0);
  for (const std::unique_ptr<SharedMarket>& market : markets) {
    const int first_slot = program.slots;
    std::vector<double> keys;
    for (; key < static_cast<std::size_t>(market->end_key()); ++key) {
      if (slots[key] == kUnread) continue;
      slots[key] = program.slots++;
      keys.push_back(static_cast<double>(key));
    }
    if (!keys.empty()) catalogue.add(catalogue.lower(market->storing(keys)), {.first_output = first_slot}, -1);
  }
  for_each_key(lists, program, [&](double& number) { number = slots[static_cast<std::size_t>(number)]; });
  return catalogue.take_lists();
}

}  // namespace pathfold
