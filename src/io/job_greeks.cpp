// The `greeks` and `greek_method` keys of [simulation].
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "input/text.hpp"
#include "io/job_tables.hpp"

namespace pathfold {
namespace {

using Names = std::vector<std::string>;

bool is_in_group(std::string_view name, std::string_view group) {
  return group == "all" || (group == "first_order" && name != "gamma" && name != "cross_gamma" && name != "theta");
}

Names read_greek_names(Fields& fields) {
  // In the order of the results.
  Names names{"delta",        "gamma", "cross_gamma", "vega",       "rho",
              "dividend_rho", "theta", "pillars",     "parameters", "correlation"};
  std::set<std::string> chosen;
  for (const std::string& asked :
       fields.is_text("greeks") ? std::vector{fields.text("greeks")} : fields.texts("greeks")) {
    const std::string word = as_key(asked);
    const auto is_meant = [&](const std::string& name) { return name == word || is_in_group(name, word); };
    std::ranges::copy_if(names, std::inserter(chosen, chosen.end()), is_meant);
    if (std::ranges::any_of(names, is_meant)) continue;
    std::string listed;
    for (const std::string& name : names) listed += (listed.empty() ? "" : ", ") + in_quotes(name);
    fields.problem("greeks", fmt::format(R"({} is not supported; expected "first_order", "all", or a list of {})",
                                         in_quotes(asked), listed));
    return {};
  }
  std::erase_if(names, [&](const std::string& name) { return !chosen.contains(name); });
  return names;
}

}  // namespace

void read_greeks(Fields& fields, Simulation& simulation) {
  const std::string method = fields.choice("greek_method", {"auto", "adjoint", "tangent", "bump"}, "auto");
  simulation.greek_method = method == "adjoint"   ? GreekMethod::adjoint
                            : method == "tangent" ? GreekMethod::tangent
                            : method == "bump"    ? GreekMethod::bump
                                                  : GreekMethod::automatic;
  const InputNode* node = fields.node("greeks");
  if (node == nullptr || (fields.is_list("greeks") && node->as<InputNode::List>()->empty())) return;
  simulation.greeks = read_greek_names(fields);
  simulation.pillars_move = std::ranges::count(simulation.greeks, "pillars") > 0;
  simulation.correlations_move = std::ranges::count(simulation.greeks, "correlation") > 0;
}

}  // namespace pathfold
