// Antithetic pairs and Sobol points for any program: a pass that changes its draws, and the sums and errors to match.
#pragma once

#include <memory>
#include <span>

#include "exec/backend.hpp"
#include "variance/settings.hpp"
#include "variance/sobol_draws.hpp"

namespace pathfold {

// One path of the result is one sample: a pair, if they are antithetic. `times` are the grid's, from 0.
// Rows of a book share one table of Sobol points, so theirs is left out.
Program with_sampling(Program program, Sampling sampling, std::span<const double> times, Precision precision,
                      bool needs_table = true, BridgeFill fill = BridgeFill::sobol);

// Throws InputError if there are too many.
void limit_outputs(int outputs, Sampling sampling, const Place& place);

// The first sample of a scramble, as the back ends number them.
constexpr u64 first_of_scramble(int scramble) { return static_cast<u64>(scramble) << 48; }

// The samples that a scramble takes of a range of the run's paths.
PathRange part_of_scramble(PathRange range, int scramble, Sampling sampling);

// These two give the shape [scramble][output].
std::vector<Centring> for_each_scramble(std::vector<Centring> centring, Sampling sampling);
Sums joined(std::span<const Sums> of_scrambles);

// Runs such a program by the run's own count of paths, of which each scramble takes an equal part. Its ranges and
// chunks are multiples of the sampling's unit, and its centring and sums are [scramble][output].
std::unique_ptr<Executable> in_run_paths(std::unique_ptr<Executable> of_samples, Sampling sampling);

// These two read sums of that shape.
bool is_summable(const Sums& sums, std::size_t output, Sampling sampling);
Estimate estimate(const Sums& sums, std::size_t output, const Centring& centring, u64 paths, Sampling sampling);

}  // namespace pathfold
