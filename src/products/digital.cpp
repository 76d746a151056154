// Pays a fixed amount if the option ends in the money.
#include "products/catalogue.hpp"
#include "products/terms.hpp"

namespace pathfold {

Contract read_digital(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_asset(fields, assets)};
  const double sign = read_option_sign(fields);
  const double strike = fields.number("strike", kPositive);
  const double cash = fields.number("cash", kAnyNumber, 1);
  pay_at_expiry(contract, read_expiry(fields), [=](Scene& scene) {
    const Value beyond_strike = scene.position() - scene.position_of(scene.parameter(strike));
    return select(scene.parameter(sign) * beyond_strike > 0, scene.parameter(cash), 0);
  });
  return contract;
}

}  // namespace pathfold
