// A call or put.
#include "products/catalogue.hpp"
#include "products/exercisable.hpp"

namespace pathfold {

Contract read_vanilla(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_asset(fields, assets)};
  const double sign = read_option_sign(fields);
  const double strike = fields.number("strike", kNotNegative);
  const auto payoff = [=](Scene& scene, Value spot) {
    return option_payoff(scene, sign, spot, scene.parameter(strike));
  };
  const auto describe = [](Scene& /*scene*/, Value spot, Offer& offer) {
    offer.regressors = {spot};
    offer.exposures = {1};
  };
  add_spot_option(contract, fields, assets, {payoff, describe});
  return contract;
}

}  // namespace pathfold
