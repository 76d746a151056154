#include "products/knock.hpp"

#include <cmath>

#include "products/monitoring.hpp"

namespace pathfold {
namespace {

// At expiry: the chance that no barrier was touched.
using Survival = std::function<Value(Scene&)>;
using BarrierLevels = std::function<Barriers(Scene&)>;

Survival survive_throughout(Contract& contract, const Monitoring& monitoring, const BarrierLevels& barriers) {
  const Variable survival = track_survival(contract, monitoring, barriers);
  // Rounding can leave a chance a hair below 0.
  return [=](Scene& scene) { return max(scene[survival], 0); };
}

// Only the extremes are carried, so in a book all barriers with the same dates share one loop, whatever their levels.
Survival survive_dates(Contract& contract, const std::vector<double>& dates, const BarrierLevels& barriers,
                       Knock knock) {
  const Variable lowest = contract.variable(HUGE_VAL);
  const Variable highest = contract.variable(-HUGE_VAL);
  contract.on(dates, [=](Scene& scene) {
    if (knock.lower) scene[lowest] = min(scene[lowest], scene.position());
    if (knock.upper) scene[highest] = max(scene[highest], scene.position());
  });
  return [=](Scene& scene) {
    const auto [lower, upper] = barriers(scene);
    return (lower ? scene[lowest] > *lower : 1) && (upper ? scene[highest] < *upper : 1);
  };
}

}  // namespace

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

  const auto barriers_of = [=](Scene& scene) {
    Barriers barriers;
    if (knock.lower) barriers.lower = scene.position_of(scene.parameter(*knock.lower));
    if (knock.upper) barriers.upper = scene.position_of(scene.parameter(*knock.upper));
    return barriers;
  };
  const Survival survival = monitoring.is_continuous ? survive_throughout(contract, monitoring, barriers_of)
                                                     : survive_dates(contract, monitoring.dates, barriers_of, knock);
  pay_at_expiry(contract, expiry, [=](Scene& scene) {
    const Value untouched = survival(scene);
    const Value is_in = scene.parameter(knock.is_in ? 1.0 : 0.0);
    const Value touched = 1 - untouched;
    return select(is_in, touched, untouched) * option(scene) +
           select(is_in, untouched, touched) * scene.parameter(rebate);
  });
  return contract;
}

}  // namespace pathfold
