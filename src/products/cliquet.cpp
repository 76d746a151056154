// Pays the sum of the returns between reset dates, each one and their sum held within a floor and a cap.
#include <fmt/core.h>

#include "products/catalogue.hpp"
#include "products/terms.hpp"

namespace pathfold {
namespace {

struct Collar {
  double floor = 0;
  double cap = 0;

  Value hold(Scene& scene, Value value) const { return min(max(value, scene.parameter(floor)), scene.parameter(cap)); }
};

Collar read_collar(Fields& fields, std::string_view floor_key, std::string_view cap_key) {
  const Collar collar{fields.number(floor_key, kAnyNumber, -kUnbounded),
                      fields.number(cap_key, kAnyNumber, kUnbounded)};
  if (fields.is_good(floor_key) && fields.is_good(cap_key) && collar.cap < collar.floor) {
    fields.problem(cap_key,
                   fmt::format("found {}; expected at least `{}`, which is {}", collar.cap, floor_key, collar.floor));
  }
  return collar;
}

}  // namespace

Contract read_cliquet(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_asset(fields, assets)};
  const double notional = fields.number("notional", kPositive, 1);
  const Collar local = read_collar(fields, "local_floor", "local_cap");
  const Collar global = read_collar(fields, "global_floor", "global_cap");
  const Expiry expiry = read_expiry(fields);
  const Window window = read_window(fields, expiry.maturity);
  std::vector<double> resets = read_dates_after_start(fields, "resets", window);

  const Variable previous = contract.variable(0.0);
  const Variable sum = contract.variable(0.0);
  contract.on({window.start}, [=](Scene& scene) { scene[previous] = scene.spot(); });
  if (!resets.empty()) {
    contract.on(std::move(resets), [=](Scene& scene) {
      // An asset that has fallen to zero returns nothing more.
      const Value period_return = select(equal(scene[previous], 0), 0, scene.spot() / scene[previous] - 1);
      scene[sum] += local.hold(scene, period_return);
      scene[previous] = scene.spot();
    });
  }
  pay_at_expiry(contract, expiry,
                [=](Scene& scene) { return scene.parameter(notional) * global.hold(scene, scene[sum]); });
  return contract;
}

}  // namespace pathfold
