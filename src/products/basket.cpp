// A call or put on a weighted sum of spots. Weights of both signs make it a spread.
#include "products/catalogue.hpp"
#include "products/terms.hpp"

namespace pathfold {

Contract read_basket(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_assets(fields, assets)};
  const std::vector<double> weights = read_per_asset(fields, "weights", kAnyNumber, assets, contract);
  const double sign = read_option_sign(fields);
  const double strike = fields.number("strike", kAnyNumber);
  pay_at_expiry(contract, read_expiry(fields), [=](Scene& scene) {
    const Value basket = reduce(Op::add, scene.parameter(weights) * scene.spot());
    return option_payoff(scene, sign, basket, scene.parameter(strike));
  });
  return contract;
}

}  // namespace pathfold
