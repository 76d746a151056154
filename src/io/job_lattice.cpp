// What binomial trades mean for the [simulation] table.
#include <fmt/core.h>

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

std::vector<std::string> read_greeks(Fields& simulation, BinomialTables binomial) {
  const InputNode* node = simulation.node("greeks");
  if (node == nullptr || (simulation.is_list("greeks") && node->as<InputNode::List>()->empty())) return {};
  if (binomial != BinomialTables::all) {
    simulation.problem("greeks", R"(is not supported by this version unless every trade has method = "binomial")");
    return {};
  }
  const std::vector<std::string> known{"delta", "gamma", "theta"};
  const std::vector<std::string> asked =
      simulation.is_text("greeks") ? std::vector{simulation.text("greeks")} : simulation.texts("greeks");
  for (const std::string& name : asked) {
    if (std::ranges::count(known, name) > 0) continue;
    simulation.problem("greeks", fmt::format(R"({} is not supported by this version; expected a list of "delta", )"
                                             R"("gamma" or "theta")",
                                             in_quotes(name)));
    return {};
  }
  std::vector<std::string> greeks = known;
  std::erase_if(greeks, [&](const std::string& name) { return std::ranges::count(asked, name) == 0; });
  return greeks;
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
