#include "accuracy/rounding.hpp"

#include <algorithm>
#include <cmath>

namespace pathfold {
namespace {

// A sample is a small part of the run on the run's own device. Its twin is on the CPU, where double precision needs no
// second kernel, so it is also small beside what a GPU does in that time.
u64 rounding_sample_size(const Kernel& kernel, double run_paths) {
  constexpr double kShareOfPaths = 1.0 / 128;
  constexpr double kShareOnAGpu = 1e-4;
  constexpr double kMostValues = 1 << 20;
  const double affordable = std::max(3 * kUnnoticedOperations / (cost_per_path(kernel) + 1), kShareOnAGpu * run_paths);
  const double paths = std::min({kShareOfPaths * run_paths, affordable, kMostValues / kernel.outputs});
  return static_cast<u64>(std::max(paths, std::min(run_paths, 256.0)));
}

// Where paths part ways, a few large gaps carry the mean and its plain error is too small.
constexpr double kHeavyTailMargin = 1.4;

Offset mean_gap(std::span<const double> in_single, std::span<const double> in_double) {
  const auto count = static_cast<double>(in_single.size());
  double mean = 0;
  for (std::size_t i = 0; i < in_single.size(); ++i) mean += (in_single[i] - in_double[i]) / count;
  double squares = 0;
  for (std::size_t i = 0; i < in_single.size(); ++i) squares += std::pow(in_single[i] - in_double[i] - mean, 2);
  return {mean, kHeavyTailMargin * std::sqrt(squares) / count};
}

}  // namespace

RoundingStudy study_rounding(const Job& job, const Plan& plan, double run_paths, const Machine& machine) {
  RoundingStudy study{.paths = rounding_sample_size(plan.kernel, run_paths)};
  const auto sample = [&](Backend& backend, Precision precision) {
    return backend.load(plan.kernel, precision)->sample({job.simulation.seed, Purpose::rounding}, {0, study.paths});
  };
  const std::vector<double> in_single = sample(machine.backend(), Precision::single);
  const std::vector<double> in_double = sample(machine.cpu(), Precision::double_);
  for (std::size_t i = 0; i < job.trades.size(); ++i) {
    const std::size_t first = plan.trades[i].price * study.paths;
    const Offset gap = mean_gap({&in_single[first], study.paths}, {&in_double[first], study.paths});
    study.gaps.push_back(!job.trades[i].lattice && std::isfinite(gap.error) ? std::optional(gap) : std::nullopt);
  }
  return study;
}

}  // namespace pathfold
