// A call or put whose strike is a multiple of the spot on its start date.
#include "products/catalogue.hpp"
#include "products/terms.hpp"

namespace pathfold {

Contract read_forward_start(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_asset(fields, assets)};
  const double sign = read_option_sign(fields);
  const double moneyness = fields.number("moneyness", kNotNegative, 1);
  const Expiry expiry = read_expiry(fields);
  if (!fields.has("start")) fields.missing("start", "the time or date on which the strike is set");
  const Window window = read_window(fields, expiry.maturity);

  const Variable strike = contract.variable(0.0);
  contract.on({window.start}, [=](Scene& scene) { scene[strike] = scene.parameter(moneyness) * scene.spot(); });
  pay_at_expiry(contract, expiry,
                [=](Scene& scene) { return option_payoff(scene, sign, scene.spot(), scene[strike]); });
  return contract;
}

}  // namespace pathfold
