// How large a trade's step bias may be expected to be, before or without a measurement of its own.
#pragma once

#include <optional>
#include <span>

#include "accuracy/bias_fit.hpp"
#include "engine/job.hpp"

namespace pathfold {

// Trades of one kind, which is one product under one family of models, have biases of like size.
u64 kind_of(const Job& job, const Trade& trade);

// By trade: its typical step on the grid that the job would start from without `steps_per_year`.
std::vector<double> default_steps_of(const Job& job);

// In standard deviations of one path's value, for a step of `coarseness` times the default.
double usual_bias(double coarseness);

// A price far in a tail moves much more with the steps, beside the spread of its shifted paths. This is that factor for
// a shifted trade, from the mean size of its value and the size of its spot.
double tail_factor(double shifted_size, double spot);

// Where the figures of a kind together show more than was expected, raises what is expected of each.
void learn_from_peers(std::span<std::optional<BiasFit>> fits, std::span<const u64> kinds);

}  // namespace pathfold
