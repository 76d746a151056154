#include "risk/projected_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "exec/backend.hpp"

namespace pathfold {

Estimate estimate_projected(const Sums& sums, std::size_t output, const Centring& centring, u64 paths, u64 chunk_paths,
                            Sampling sampling) {
  constexpr double kNoFigure = std::numeric_limits<double>::quiet_NaN();
  const u64 samples = paths / sampling.paths_per_sample;
  const auto count = static_cast<long double>(samples);
  // The sum of the groups' totals, and that of their squares over their sizes.
  long double total = 0;
  long double squares = 0;
  for (int scramble = 0; scramble < sampling.scrambles; ++scramble) {
    const long double own = sums.total(sums.outputs() / sampling.scrambles * scramble + output, 1);
    total += own;
    squares += sampling.is_sobol() ? own * own / (count / sampling.scrambles) : sums.total(output, 2);
  }
  const u64 groups = sampling.is_sobol() ? sampling.scrambles : chunks_in(paths, chunk_paths);
  const auto mean = static_cast<double>(total / count / centring.scale);
  if (groups < 2) return {mean, kNoFigure, kNoFigure, kNoFigure, kNoFigure, kNoFigure, kNoFigure};

  const long double variance = std::max(squares - total * total / count, 0.0L) / static_cast<long double>(groups - 1);
  const auto std_error = static_cast<double>(std::sqrt(variance / count) / centring.scale);
  const double margin = student_quantile_975(groups - 1) * std_error;
  const double std_dev = sampling.is_sobol() ? kNoFigure : static_cast<double>(std::sqrt(variance) / centring.scale);
  return {mean, std_error, mean - margin, mean + margin, std_dev, kNoFigure, kNoFigure};
}

}  // namespace pathfold
