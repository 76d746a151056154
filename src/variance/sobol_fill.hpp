// Decides whether the finest levels of the Brownian bridge are worth their Sobol points.
#pragma once

#include "variance/sampling.hpp"
#include "variance/subject.hpp"
#include "variance/tuning.hpp"

namespace pathfold {

// Takes the cheapest fill that would do as well for every trade. It does not depend on the run's paths, so that a run
// can be extended.
void choose_fill(const Subject& subject, Sampling sampling, u64 seed, int threads, Tuning& tuning);

BridgeFill fill_of(const Tuning& tuning);

}  // namespace pathfold
