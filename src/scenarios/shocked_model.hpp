// What a scenario does to an asset's model.
#pragma once

#include "scenarios/shocks.hpp"

namespace pathfold {

// The model of `asset` once its underlying and the rate have become `after` and `rate`. No volatility falls below zero.
// Throws InputError with a message that goes on from the name of the scenario.
std::shared_ptr<const Model> shocked_model(const Asset& asset, const Underlying& after, const Curve& rate,
                                           const AssetShock& shock, bool is_smile_sticky_in_moneyness);

}  // namespace pathfold
