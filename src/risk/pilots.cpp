#include "risk/pilots.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/threads.hpp"
#include "variance/subject.hpp"

namespace pathfold {
namespace {

// In deviations of the margin. The bias is about a twelfth of the square of this, and the variance grows as its
// inverse.
constexpr double kWidestWindow = 0.05;
// Narrower where the margins crowd: the mean visits of a path, and the further visits that come with one.
constexpr double kMostVisits = 0.1;
constexpr double kMostFurtherVisits = 0.2;
constexpr int kMostNarrowings = 8;
constexpr double kNoWindow = 1e30;
constexpr double kPilotOperations = 3e8;

Program without_outputs(Program program) {
  program.outputs = 0;
  program.step_tallies.clear();
  program.final_tallies.clear();
  return program;
}

PilotSample run_pilot(Builder& builder) {
  const Kernel kernel = lower(std::move(builder).finish());
  const double rounds = std::clamp(kPilotOperations / kRoundPaths / (cost_per_path(kernel) + 1), 1.0, 16.0);
  return {kernel, 0, {0, static_cast<u64>(rounds) * kRoundPaths}, default_thread_count()};
}

std::vector<double> sorted_finite(std::span<const double> sample) {
  std::vector<double> values;
  std::ranges::copy_if(sample, std::back_inserter(values), [](double value) { return std::isfinite(value); });
  std::ranges::sort(values);
  return values;
}

// The window of a margin with these values. Far in a tail the density changes faster.
double window_for(std::span<const double> sample) {
  const std::vector<double> values = sorted_finite(sample);
  if (values.empty()) return 0;
  const auto spread = [&](std::size_t cut) { return values[values.size() - 1 - cut] - values[cut]; };
  const double central = spread(values.size() / 4) / 1.35;
  const double deviation = central > 0 ? central : spread(0) / 6;
  if (deviation == 0) return 0;
  return kWidestWindow * deviation / std::max(1.0, std::abs(values[values.size() / 2]) / (2 * deviation));
}

// Outputs how often a comparison ties, and then each element's last finite margin.
void output_margins(Builder& builder, const JumpSites& sites) {
  const std::vector<Margin> margins = margins_of(builder, sites);
  Value ties = 0;
  std::vector<Value> last_margins;
  for (const auto& [distance, is_due, is_in_step] : margins) {
    const Value now = reduce(Op::add, is_due && equal(distance, 0));
    if (!is_in_step) {
      ties += now;
      last_margins.push_back(distance);
      continue;
    }
    const Builder::State count = builder.carry(0);
    const Builder::State last = builder.carry(builder.stretch(HUGE_VAL, distance.width()));
    builder.advance(count, builder.current(count) + now);
    builder.advance(last, select(is_due && abs(distance) < HUGE_VAL, distance, builder.current(last)));
    ties += builder.last(count);
    last_margins.push_back(builder.last(last));
  }
  builder.output(ties);
  for (const Value& margin : last_margins) {
    for (int i = 0; i < margin.width(); ++i) builder.output(element(margin, i));
  }
}

// By what factor the windows are too wide; at least 1.
double crowding_of(const Program& program, const JumpSites& sites, const JumpWindows& windows) {
  Builder builder(without_outputs(program));
  builder.output(add_jump_term(builder, sites, windows).visits);
  const PilotSample sample = run_pilot(builder);
  double visits = 0;
  double further = 0;
  for (const double count : sample[0]) {
    visits += count;
    further += count * (count - 1);
  }
  if (visits == 0) return 1;
  return std::max(
      {1.0, visits / static_cast<double>(sample.size()) / kMostVisits, further / visits / kMostFurtherVisits});
}

}  // namespace

double round_coarsely(double size) {
  const double halves = std::round(2 * std::log2(size));
  const double whole = std::floor(halves / 2);
  return std::ldexp(halves == 2 * whole ? 1 : 1.5, static_cast<int>(whole));
}

std::optional<JumpWindows> choose_jump_windows(const Program& program, const JumpSites& sites) {
  if (sites.has_other_jumps) return std::nullopt;
  Builder builder(without_outputs(program));
  output_margins(builder, sites);
  const PilotSample sample = run_pilot(builder);
  if (std::ranges::max(sample[0]) > 0) return std::nullopt;

  JumpWindows windows;
  std::size_t output = 1;
  for (const int site : sites.comparisons) {
    for (double& inverse : windows.emplace_back(program.nodes[site].width)) {
      inverse = std::min(1 / window_for(sample[output++]), kNoWindow);
    }
  }
  // Wide windows part the twin from the path more often, which overstates the crowding, so they narrow by degrees.
  for (int round = 0; round < kMostNarrowings; ++round) {
    const double crowding = crowding_of(program, sites, windows);
    const double narrowing = std::max(std::sqrt(crowding), std::min(crowding, 2.0));
    for (std::vector<double>& of_site : windows) {
      for (double& inverse : of_site) inverse = round_coarsely(std::min(inverse * narrowing, kNoWindow));
    }
    if (narrowing == crowding) break;
  }
  return windows;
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
