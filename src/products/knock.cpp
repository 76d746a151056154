#include "products/knock.hpp"

#include <cmath>

#include "products/monitoring.hpp"

namespace pathfold {
namespace {

Barriers barriers_of(Scene& scene, Knock knock) {
  Barriers barriers;
  if (knock.lower) barriers.lower = scene.position_of(scene.parameter(*knock.lower));
  if (knock.upper) barriers.upper = scene.position_of(scene.parameter(*knock.upper));
  return barriers;
}

// Returns what gives, at expiry, the chance that no barrier was touched.
// Where it can it carries only the path's extremes, so that in a book all levels share one loop. On a coarse grid the
// chance of crossing has less variance than a drawn extreme, but stored paths have fine steps.
std::function<Value(Scene&)> watch_barriers(Contract& contract, const Monitoring& monitoring, Knock knock) {
  const Variable lowest = contract.variable(HUGE_VAL);
  const Variable highest = contract.variable(-HUGE_VAL);
  const Variable survival = contract.variable(1.0);
  const auto note_extremes = [=](Scene& scene) {
    if (knock.lower) scene[lowest] = min(scene[lowest], scene.lowest_position());
    if (knock.upper) scene[highest] = max(scene[highest], scene.highest_position());
  };
  watch(contract, monitoring, note_extremes, [=](Scene& scene) {
    if (scene.has_stored_paths() && !(knock.lower && knock.upper)) return note_extremes(scene);
    scene[survival] = survive_step(scene, barriers_of(scene, knock), scene[survival]);
  });
  return [=](Scene& scene) {
    const auto [lower, upper] = barriers_of(scene, knock);
    const Value is_inside = (lower ? scene[lowest] > *lower : 1) && (upper ? scene[highest] < *upper : 1);
    // Rounding can leave a chance a hair below 0.
    return is_inside * max(scene[survival], 0);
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

  const auto survival = watch_barriers(contract, monitoring, knock);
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
