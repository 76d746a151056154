// What binomial trades mean for the [simulation] table.
#include <algorithm>

#include "input/text.hpp"
#include "io/job_tables.hpp"

namespace pathfold {
namespace {

bool is_binomial_table(const InputNode& trade) {
  const auto* members = trade.as<InputNode::Table>();
  return members != nullptr && std::ranges::any_of(*members, [](const InputNode::Member& member) {
           const auto* text = member.node.as<std::string>();
           return member.key == "method" && text != nullptr && as_key(*text) == "binomial";
         });
}

}  // namespace

BinomialTables find_binomial_tables(Fields& top, std::size_t binomial_rows, std::size_t simulated_rows) {
  const InputNode* node = top.node("trade");
  const auto* trades = node != nullptr ? node->as<InputNode::List>() : nullptr;
  const bool some = binomial_rows > 0 || (trades != nullptr && std::ranges::any_of(*trades, is_binomial_table));
  const bool all = simulated_rows == 0 && (trades == nullptr || std::ranges::all_of(*trades, is_binomial_table));
  return !some ? BinomialTables::none : all ? BinomialTables::all : BinomialTables::some;
}

void refuse_what_needs_paths(Fields& fields, const Simulation& simulation, BinomialTables binomial) {
  if (simulation.cash_flows && binomial != BinomialTables::none) {
    fields.problem("cash_flows", "the binomial method gives no cash flows; expected false, or simulated trades only");
  }
  if (simulation.sample_paths > 0 && binomial == BinomialTables::all) {
    fields.problem("sample_paths", "the binomial method has no paths; expected 0, or a simulated trade");
  }
}

}  // namespace pathfold
