// The `greeks` key of [simulation].
#include <fmt/core.h>

#include <algorithm>

#include "input/text.hpp"
#include "io/job_tables.hpp"

namespace pathfold {
namespace {

// The Greeks that every trade of a job can give, in the order of the results.
struct GreeksOnOffer {
  std::vector<std::string> names;
  const char* scope;
  const char* listed;
};

GreeksOnOffer greeks_on_offer(BinomialTables binomial) {
  if (binomial == BinomialTables::all) {
    return {{"delta", "gamma", "theta"}, "binomial trades", R"("delta", "gamma" or "theta")"};
  }
  if (binomial == BinomialTables::none) {
    return {{"delta", "gamma", "vega", "rho"}, "simulated trades", R"("delta", "gamma", "vega" or "rho")"};
  }
  return {{"delta", "gamma"}, "a mix of simulated and binomial trades", R"("delta" or "gamma")"};
}

}  // namespace

std::vector<std::string> read_greeks(Fields& simulation, BinomialTables binomial, bool has_book) {
  const InputNode* node = simulation.node("greeks");
  if (node == nullptr || (simulation.is_list("greeks") && node->as<InputNode::List>()->empty())) return {};
  if (has_book && binomial != BinomialTables::all) {
    simulation.problem("greeks", R"(is not supported with a [book] unless every trade has method = "binomial")");
    return {};
  }
  GreeksOnOffer offer = greeks_on_offer(binomial);
  const std::vector<std::string> asked =
      simulation.is_text("greeks") ? std::vector{simulation.text("greeks")} : simulation.texts("greeks");
  for (const std::string& name : asked) {
    if (std::ranges::count(offer.names, name) > 0) continue;
    simulation.problem("greeks", fmt::format("{} is not supported for {}; expected a list of {}", in_quotes(name),
                                             offer.scope, offer.listed));
    return {};
  }
  std::erase_if(offer.names, [&](const std::string& name) { return std::ranges::count(asked, name) == 0; });
  return offer.names;
}

}  // namespace pathfold
