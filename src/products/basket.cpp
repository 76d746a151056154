// A call or put on a weighted sum of spots. Weights of both signs make it a spread.
#include "products/catalogue.hpp"
#include "products/exercisable.hpp"

namespace pathfold {
namespace {

// Beside its level, what matters of a basket is how it is made up: of a large one, only how concentrated it is.
void describe_basket(Value weights, Value spot, Offer& offer) {
  constexpr int kMostAssetsNamed = 5;
  const Value parts = weights * spot;
  offer.regressors = {reduce(Op::add, parts)};
  offer.exposures = {weights};
  if (spot.width() > kMostAssetsNamed) {
    offer.regressors.push_back(sqrt(reduce(Op::add, parts * parts)));
  } else {
    for (int asset = 1; asset < spot.width(); ++asset) offer.regressors.push_back(element(spot, asset));
  }
  if (spot.width() > 1) offer.exposures.push_back(abs(weights));
}

}  // namespace

Contract read_basket(Fields& fields, std::span<const AssetName> assets) {
  Contract contract{.assets = read_assets(fields, assets)};
  const std::vector<double> weights = read_per_asset(fields, "weights", kAnyNumber, assets, contract);
  const double sign = read_option_sign(fields);
  const double strike = fields.number("strike", kAnyNumber);
  const auto payoff = [=](Scene& scene, Value spot) {
    const Value basket = reduce(Op::add, scene.parameter(weights) * spot);
    return option_payoff(scene, sign, basket, scene.parameter(strike));
  };
  const auto describe = [weights](Scene& scene, Value spot, Offer& offer) {
    describe_basket(scene.parameter(weights), spot, offer);
  };
  add_spot_option(contract, fields, assets, {payoff, describe});
  return contract;
}

}  // namespace pathfold
