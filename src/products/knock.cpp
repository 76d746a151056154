#include "products/knock.hpp"

#include "products/monitoring.hpp"

namespace pathfold {

Contract read_knock_option(Fields& fields, std::span<const AssetName> assets, Knock knock) {
  Contract contract{.assets = read_asset(fields, assets)};
  const double sign = read_option_sign(fields);
  const double strike = fields.number("strike", kNotNegative);
  const double rebate = fields.number("rebate", kAnyNumber, 0);
  const Expiry expiry = read_expiry(fields);
  const Monitoring monitoring = read_monitoring(fields, read_window(fields, expiry.maturity));
  const auto option = [=](Scene& scene) { return option_payoff(scene, sign, scene.spot(), scene.parameter(strike)); };

  if (read_already_hit(fields, monitoring.window)) {
    pay_at_expiry(contract, expiry,
                  [=](Scene& scene) { return knock.is_in ? option(scene) : scene.parameter(rebate); });
    return contract;
  }

  const Variable survival = track_survival(contract, monitoring, [=](Scene& scene) {
    Barriers barriers;
    if (knock.lower) barriers.lower = scene.position_of(scene.parameter(*knock.lower));
    if (knock.upper) barriers.upper = scene.position_of(scene.parameter(*knock.upper));
    return barriers;
  });
  pay_at_expiry(contract, expiry, [=](Scene& scene) {
    // Rounding can leave a chance a hair below 0.
    const Value untouched = max(scene[survival], 0);
    const Value is_in = scene.parameter(knock.is_in ? 1.0 : 0.0);
    const Value touched = 1 - untouched;
    return select(is_in, touched, untouched) * option(scene) +
           select(is_in, untouched, touched) * scene.parameter(rebate);
  });
  return contract;
}

}  // namespace pathfold
