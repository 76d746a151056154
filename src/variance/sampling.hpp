// Antithetic pairs and Sobol points for any program: a pass that changes its draws, and the sums and errors to match.
#pragma once

#include <memory>
#include <span>

#include "exec/backend.hpp"
#include "variance/settings.hpp"

namespace pathfold {

// Each scramble has sums of its own for each output.
constexpr int kMaxSobolOutputs = 1 << 14;

// One path of the result is one sample: a pair, if they are antithetic. `times` are the grid's, from 0.
Program with_sampling(Program program, Sampling sampling, std::span<const double> times, Precision precision);

// The first sample of a scramble, as the back ends number them.
constexpr u64 first_of_scramble(int scramble) { return static_cast<u64>(scramble) << 48; }

// Runs such a program by the run's own count of paths, of which each scramble takes an equal part. Its ranges and
// chunks are multiples of the sampling's unit, and its centring and sums are [scramble][output].
std::unique_ptr<Executable> in_run_paths(std::unique_ptr<Executable> of_samples, Sampling sampling);

// These two read sums of that shape.
bool is_summable(const Sums& sums, std::size_t output, Sampling sampling);
Estimate estimate(const Sums& sums, std::size_t output, const Centring& centring, u64 paths, Sampling sampling);

}  // namespace pathfold
