#include "risk/pilots.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/threads.hpp"

namespace pathfold {

double round_coarsely(double size) {
  const double halves = std::round(2 * std::log2(size));
  const double whole = std::floor(halves / 2);
  return std::ldexp(halves == 2 * whole ? 1 : 1.5, static_cast<int>(whole));
}

Program without_outputs(Program program) {
  program.outputs = 0;
  program.step_tallies.clear();
  program.final_tallies.clear();
  return program;
}

PilotSample run_pilot(Builder& builder) {
  constexpr double kMostOperations = 3e8;
  constexpr double kMostOutputs = 2e7;
  const Kernel kernel = lower(std::move(builder).finish());
  const double paths = std::min(kMostOperations / (cost_per_path(kernel) + 1), kMostOutputs / kernel.outputs);
  const auto rounds = static_cast<u64>(std::clamp(paths / kRoundPaths, 2.0, 16.0));
  return {kernel, 0, {0, rounds * kRoundPaths}, default_thread_count()};
}

std::vector<double> sorted_finite(std::span<const double> sample) {
  std::vector<double> values;
  std::ranges::copy_if(sample, std::back_inserter(values), [](double value) { return std::isfinite(value); });
  std::ranges::sort(values);
  return values;
}

double rough_mean(const Program& program, int node) {
  Builder builder(without_outputs(program));
  builder.output(builder.value_of(node));
  const std::vector<double> values = sorted_finite(run_pilot(builder)[0]);
  if (values.empty() || values.front() == values.back()) return values.empty() ? 0 : static_cast<float>(values.front());
  const double unit = round_coarsely((values.back() - values.front()) / 64);
  return unit *
         std::round(std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()) / unit);
}

}  // namespace pathfold
