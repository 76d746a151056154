// A call or put on the highest or the lowest of several spots.
#include "products/catalogue.hpp"
#include "products/terms.hpp"

namespace pathfold {
namespace {

Contract read_rainbow(Fields& fields, std::span<const AssetName> assets, Op choose) {
  Contract contract{.assets = read_assets(fields, assets)};
  const double sign = read_option_sign(fields);
  const double strike = fields.number("strike", kNotNegative);
  pay_at_expiry(contract, read_expiry(fields), [=](Scene& scene) {
    return option_payoff(scene, sign, reduce(choose, scene.spot()), scene.parameter(strike));
  });
  return contract;
}

}  // namespace

Contract read_best_of(Fields& fields, std::span<const AssetName> assets) {
  return read_rainbow(fields, assets, Op::max);
}

Contract read_worst_of(Fields& fields, std::span<const AssetName> assets) {
  return read_rainbow(fields, assets, Op::min);
}

}  // namespace pathfold
