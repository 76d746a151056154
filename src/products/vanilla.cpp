// A European call or put.
#include "products/catalogue.hpp"
#include "products/terms.hpp"

namespace pathfold {

Contract read_vanilla(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_asset(fields, assets)};
  const double sign = read_option_sign(fields);
  const double strike = fields.number("strike", kNotNegative);
  pay_at_expiry(contract, read_expiry(fields),
                [=](Scene& scene) { return option_payoff(scene, sign, scene.spot(), scene.parameter(strike)); });
  return contract;
}

}  // namespace pathfold
