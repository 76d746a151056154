// The estimate of an output that an adjoint sweep sums chunk by chunk.
#pragma once

#include "core/statistics.hpp"
#include "variance/settings.hpp"

namespace pathfold {

// Its error comes from the scatter of the chunks or, for Sobol points, of the scrambles. It has no higher moments.
Estimate estimate_projected(const Sums& sums, std::size_t output, const Centring& centring, u64 paths, u64 chunk_paths,
                            Sampling sampling);

}  // namespace pathfold
