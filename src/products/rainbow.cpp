// A call or put on the highest or the lowest of several spots.
#include <algorithm>
#include <numeric>

#include "products/catalogue.hpp"
#include "products/exercisable.hpp"

namespace pathfold {
namespace {

// The leading spot, how far the next ones trail it, and which two assets lead.
void describe_ranking(Op choose, Scene& scene, Value spot, Offer& offer) {
  constexpr int kRanksDescribed = 4;
  constexpr int kRanksHedged = 3;
  const double out_of_the_race = choose == Op::max ? -kUnbounded : kUnbounded;
  std::vector<double> numbers(spot.width());
  std::iota(numbers.begin(), numbers.end(), 1);
  const Value seats = scene.parameter(numbers);

  std::vector<Value> ranked_seats;
  for (int rank = 0; rank < std::min(spot.width(), kRanksDescribed); ++rank) {
    const Value level = reduce(choose, spot);
    // Of equal spots, the last ranks first.
    const Value seat = reduce(Op::max, equal(spot, level) * seats);
    const Value is_this = equal(seats, seat);
    offer.regressors.push_back(rank == 0 ? level : level - offer.regressors[0]);
    if (rank < kRanksHedged) offer.exposures.push_back(is_this);
    ranked_seats.push_back(seat);
    spot = select(is_this, out_of_the_race, spot);
  }
  if (spot.width() > 1) offer.regressors.insert(offer.regressors.begin() + 2, ranked_seats[0]);
  if (spot.width() > 2) offer.regressors.insert(offer.regressors.begin() + 4, ranked_seats[1]);
}

Contract read_rainbow(Fields& fields, std::span<const AssetName> assets, Op choose) {
  Contract contract{.assets = read_assets(fields, assets)};
  const double sign = read_option_sign(fields);
  const double strike = fields.number("strike", kNotNegative);
  const auto payoff = [=](Scene& scene, Value spot) {
    return option_payoff(scene, sign, reduce(choose, spot), scene.parameter(strike));
  };
  const auto describe = [choose](Scene& scene, Value spot, Offer& offer) {
    describe_ranking(choose, scene, spot, offer);
  };
  add_spot_option(contract, fields, assets,
                  {payoff, describe, contract.assets.size() > 1 && (choose == Op::min) == (sign > 0)});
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
