// Decides whether the finest level of the Brownian bridge is worth its Sobol points.
#pragma once

#include "variance/settings.hpp"
#include "variance/subject.hpp"

namespace pathfold {

// True if Philox, which is much cheaper, would do as well there for every trade. It does not depend on
// the run's paths, so that a run can be extended.
bool prefers_plain_fill(const Subject& subject, Sampling sampling, u64 seed, int threads);

}  // namespace pathfold
