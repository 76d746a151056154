#include "lattice/terms.hpp"

namespace pathfold {

std::shared_ptr<const LatticeTerms> read_lattice_terms(Fields& fields, std::string_view type,
                                                       std::span<const AssetName> assets) {
  const bool has_steps = fields.has("steps");
  if (fields.choice("method", {"monte_carlo", "binomial"}, "monte_carlo") != "binomial") {
    if (has_steps && (!fields.has("method") || fields.is_good("method"))) {
      fields.problem("steps", R"(applies to the binomial method; expected method = "binomial" with it)");
    }
    return nullptr;
  }
  if (type != "vanilla") {
    fields.problem("method", R"(expected "monte_carlo"; the binomial method prices only type = "vanilla")");
    return nullptr;
  }
  return std::make_shared<const LatticeTerms>(
      LatticeTerms{.asset = read_asset(fields, assets).front(),
                   .is_call = read_option_sign(fields) > 0,
                   .strike = fields.number("strike", kNotNegative),
                   .steps = static_cast<int>(fields.whole("steps", 1, kMaxLatticeSteps, 0)),
                   .exercise = read_exercise_terms(fields)});
}

}  // namespace pathfold
