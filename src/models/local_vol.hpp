// Dupire's local volatility, from a surface of implied volatilities.
#pragma once

#include "market/vol_surface.hpp"
#include "models/registry.hpp"

namespace pathfold {

ModelReader read_local_vol;

// The surface has no faults.
std::shared_ptr<const Model> make_local_vol(VolSurface surface);
// Null for another kind of model.
const SurfaceQuotes* surface_quotes_of(const Model& model);

}  // namespace pathfold
