// An option on the spots that may be European, Bermudan or American.
#pragma once

#include <functional>
#include <span>

#include "products/terms.hpp"

namespace pathfold {

struct SpotOption {
  std::function<Value(Scene&, Value spot)> payoff;
  // Sets the regressors and exposures of an offer.
  std::function<void(Scene&, Value spot, Offer&)> describe;
  bool has_ridge = false;  // the payoff peaks along a line, as a call on the lowest spot does where two spots meet
};

// Reads the expiry and the keys of early exercise, and declares the option's events.
void add_spot_option(Contract& contract, Fields& fields, std::span<const AssetName> assets, SpotOption option);

// `training_paths` and `dual_bound`.
void read_training_keys(Fields& fields, ExerciseRights& rights);

}  // namespace pathfold
