// The `greeks` and `greek_method` keys of [simulation].
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "input/text.hpp"
#include "io/job_tables.hpp"

namespace pathfold {
namespace {

using Names = std::vector<std::string>;

// The Greeks that every trade of a job can give, in the order of the results.
struct GreeksOnOffer {
  Names names;
  const char* scope;
  bool has_groups = false;
};

GreeksOnOffer greeks_on_offer(BinomialTables binomial) {
  if (binomial == BinomialTables::none) {
    return {{"delta", "gamma", "cross_gamma", "vega", "rho", "dividend_rho", "theta", "pillars", "parameters",
             "correlation"},
            "simulated trades",
            true};
  }
  return {{"delta", "gamma", "theta"},
          binomial == BinomialTables::all ? "binomial trades" : "a mix of simulated and binomial trades"};
}

bool is_in_group(std::string_view name, std::string_view group) {
  return group == "all" || (group == "first_order" && name != "gamma" && name != "cross_gamma" && name != "theta");
}

Names read_greek_names(Fields& fields, BinomialTables binomial) {
  GreeksOnOffer offer = greeks_on_offer(binomial);
  std::set<std::string> chosen;
  for (const std::string& asked :
       fields.is_text("greeks") ? std::vector{fields.text("greeks")} : fields.texts("greeks")) {
    const auto is_meant = [&](const std::string& name) {
      return name == asked || (offer.has_groups && is_in_group(name, asked));
    };
    std::ranges::copy_if(offer.names, std::inserter(chosen, chosen.end()), is_meant);
    if (std::ranges::any_of(offer.names, is_meant)) continue;
    std::string listed;
    for (const std::string& name : offer.names) listed += (listed.empty() ? "" : ", ") + in_quotes(name);
    fields.problem("greeks", fmt::format("{} is not supported for {}; expected {}a list of {}", in_quotes(asked),
                                         offer.scope, offer.has_groups ? R"("first_order", "all", or )" : "", listed));
    return {};
  }
  std::erase_if(offer.names, [&](const std::string& name) { return !chosen.contains(name); });
  return offer.names;
}

}  // namespace

void read_greeks(Fields& fields, Simulation& simulation, BinomialTables binomial, bool has_book) {
  const std::string method = fields.choice("greek_method", {"auto", "adjoint", "tangent", "bump"}, "auto");
  simulation.greek_method = method == "adjoint"   ? GreekMethod::adjoint
                            : method == "tangent" ? GreekMethod::tangent
                            : method == "bump"    ? GreekMethod::bump
                                                  : GreekMethod::automatic;
  const InputNode* node = fields.node("greeks");
  if (node == nullptr || (fields.is_list("greeks") && node->as<InputNode::List>()->empty())) return;
  if (has_book && binomial != BinomialTables::all) {
    fields.problem("greeks", R"(is not supported with a [book] unless every trade has method = "binomial")");
    return;
  }
  simulation.greeks = read_greek_names(fields, binomial);
  simulation.pillars_move = std::ranges::count(simulation.greeks, "pillars") > 0;
  simulation.correlations_move = std::ranges::count(simulation.greeks, "correlation") > 0;
}

}  // namespace pathfold
