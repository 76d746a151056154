#include "risk/jump_windows.hpp"

#include <algorithm>
#include <numeric>

#include "program/passes.hpp"
#include "risk/pilots.hpp"
#include "risk/shared_boundaries.hpp"

namespace pathfold {
namespace {

// In deviations of the margin. The bias is about a twelfth of the square of this, and the variance grows as its
// inverse.
constexpr double kWidestWindow = 0.05;
constexpr double kMostShareInWindow = 0.05;
// Narrower where margins crowd: the further visits, and the neighbours, that come with one visit.
constexpr double kMostFurtherVisits = 0.15;
constexpr double kMostNeighbours = 0.2;
constexpr int kMostNarrowings = 10;
constexpr double kFewestVisits = 16;
constexpr double kNoWindow = 1e30;
// The outermost values of a sample lie this close, in deviations, only where the range ends.
constexpr std::size_t kValuesAtEnd = 16;
constexpr double kSpreadAtEnd = 0.02;
// Near such an end, as that of a minimum over a near date and far ones, the density changes over about that distance.
constexpr double kShareOfEnd = 0.2;

// What the values of one margin on one date allow. Lowers the room and distance of `study`. Gives 0 if no path comes
// near.
double window_for(std::span<const double> sample, JumpStudy& study) {
  std::vector<double> values = sorted_finite(sample);
  if (values.size() <= 2 * kValuesAtEnd) return 0;
  const auto spread = [&](std::size_t cut) { return values[values.size() - 1 - cut] - values[cut]; };
  const double central = spread(values.size() / 4) / 1.35;
  const double deviation = central > 0 ? central : spread(0) / 6;
  if (deviation == 0) return 0;
  // Far in a tail the density changes faster.
  const double distance = std::abs(values[values.size() / 2]) / deviation;
  study.distance = std::min(study.distance, distance);
  double window = kWidestWindow * deviation / std::max(1.0, distance / 2);
  for (const auto& [end, inner] :
       {std::pair{values.front(), values[kValuesAtEnd]}, {values.back(), values[values.size() - 1 - kValuesAtEnd]}}) {
    window = std::min(window, kShareOfEnd * std::max(std::abs(end) / 3, std::abs(end - inner)));
    if (end != 0 && std::abs(end - inner) < kSpreadAtEnd * deviation)
      study.room = std::min(study.room, std::abs(end) / deviation);
  }
  const auto share =
      values.begin() + static_cast<std::ptrdiff_t>(kMostShareInWindow * static_cast<double>(values.size()));
  std::ranges::nth_element(values, share, {}, [](double value) { return std::abs(value); });
  return std::min(window, 0.9 * std::abs(*share));
}

double least_window(double one, double other) { return one == 0 || other == 0 ? one + other : std::min(one, other); }

// For each margin of a step: the first of its dates, then ever fewer, and those that are sampled for others.
std::vector<std::vector<int>> steps_to_sample(Builder& builder, const std::vector<Margin>& margins) {
  std::vector<std::vector<int>> steps;
  std::vector<bool> is_chosen(builder.steps());
  for (const Margin& margin : margins) {
    const std::vector<double> flags =
        evaluate_on_host(builder.program(), std::array{builder.index_of(margin.is_due)})[0];
    std::vector<int>& due = steps.emplace_back();
    for (int step = 0; step < builder.steps() && margin.is_in_step; ++step) {
      if (flags[flags.size() == 1 ? 0 : step] != 0) due.push_back(step);
    }
    for (std::size_t i = 0; i < due.size(); i += 1 + i / 12 * (i / 8)) is_chosen[due[i]] = true;
    if (!due.empty()) is_chosen[due.back()] = true;
  }
  for (std::vector<int>& due : steps) std::erase_if(due, [&](int step) { return !is_chosen[step]; });
  return steps;
}

// Samples each margin on some of its dates.
class MarginPilot {
 public:
  MarginPilot(const Program& program, const JumpSites& sites)
      : builder_(without_outputs(program)), steps_(program.steps) {
    Value ties = 0;
    const std::vector<Margin> margins = margins_of(builder_, sites);
    const std::vector<std::vector<int>> steps = steps_to_sample(builder_, margins);
    for (const Margin& margin : margins) {
      const Value now = reduce(Op::add, margin.is_due && equal(margin.distance, 0));
      ties += margin.is_in_step ? builder_.sum_over_steps(now) : now;
      sampled_.push_back(margin.is_in_step ? sample_steps(margin, steps[sampled_.size()]) : sample_finish(margin));
    }
    const int output = builder_.output(ties);
    sample_.emplace(run_pilot(builder_));
    has_ties_ = std::ranges::max((*sample_)[output]) > 0;
  }

  bool has_ties() const { return has_ties_; }

  std::vector<double> inverse_windows(std::size_t site, JumpStudy& study) const {
    const auto& [steps, outputs, repeats] = sampled_[site];
    // A margin that can stay as it is must keep its window, or it would enter a wider one without having moved.
    const bool has_one_window = repeats < 0 || std::ranges::max((*sample_)[repeats]) > 0;
    std::vector<double> inverses(outputs.size() * (has_one_window ? 1 : steps_));
    for (std::size_t element = 0; element < outputs.size(); ++element) {
      std::vector<double> windows;
      for (std::size_t i = 0; i < steps.size(); ++i)
        windows.push_back(window_for((*sample_)[outputs[element] + i], study));
      const double least = std::accumulate(windows.begin(), windows.end(), 0.0, least_window);
      for (int step = 0; step < (has_one_window ? 1 : steps_); ++step) {
        const auto after = static_cast<std::size_t>(std::ranges::lower_bound(steps, step) - steps.begin());
        double window = has_one_window || after == steps.size() ? 0 : windows[after];
        if (!has_one_window && after > 0 && after < steps.size() && steps[after] != step)
          window = least_window(window, windows[after - 1]);
        inverses[step * outputs.size() + element] = std::min(1 / (window > 0 ? window : least), kNoWindow);
      }
    }
    return inverses;
  }

  std::vector<MarginSample> samples_for(JumpWindows& windows) const {
    std::vector<MarginSample> samples;
    for (std::size_t site = 0; site < windows.size(); ++site) {
      const auto& [steps, outputs, repeats] = sampled_[site];
      const std::size_t per_step = windows[site].size() > outputs.size() ? outputs.size() : 0;
      for (std::size_t element = 0; element < outputs.size() && !windows[site].empty(); ++element) {
        for (std::size_t i = 0; i < steps.size(); ++i) {
          samples.push_back({site, (*sample_)[outputs[element] + i], &windows[site][steps[i] * per_step + element]});
        }
      }
    }
    return samples;
  }

 private:
  struct Sampled {
    std::vector<int> steps;
    std::vector<int> outputs;  // by element: the first of those for the steps
    int repeats = -1;          // an output: how often a finite margin equals that of its date before
  };

  Sampled sample_finish(const Margin& margin) {
    Sampled sampled{{0}};
    for (int i = 0; i < margin.distance.width(); ++i)
      sampled.outputs.push_back(builder_.output(element(margin.distance, i)));
    return sampled;
  }

  Sampled sample_steps(const Margin& margin, const std::vector<int>& steps) {
    const auto& [distance, is_due, is_in_step] = margin;
    Sampled sampled{steps};
    for (int i = 0; i < distance.width(); ++i)
      sampled.outputs.push_back(builder_.output_on_steps(element(distance, i), sampled.steps));
    const Builder::State latest = builder_.carry(builder_.stretch(HUGE_VAL, distance.width()));
    builder_.advance(latest, select(is_due, distance, builder_.current(latest)));
    sampled.repeats = builder_.output(
        builder_.sum_over_steps(reduce(Op::add, is_due && equal(distance - builder_.current(latest), 0))));
    return sampled;
  }

  Builder builder_;
  int steps_;
  std::vector<Sampled> sampled_;
  std::optional<PilotSample> sample_;
  bool has_ties_ = false;
};

// Boundaries that tie only while the inputs stay as they are then differ by a hair.
Program slightly_moved(Program program, std::span<const DataSlopes* const> inputs) {
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const double by = 1e-10 * (1.5 + std::sin(static_cast<double>(input)));
    for (const auto& [entry, sparse] : *inputs[input]) {
      for (std::size_t i = 0; i < sparse.slopes.size(); ++i)
        program.data[entry][sparse.elements[i]] += by * sparse.slopes[i];
    }
  }
  return program;
}

struct Crowding {
  double visits = 0;
  double factor = 1;  // by which the windows are too wide
  double near_ties = 0;
};

Crowding crowding_of(const Program& program, const JumpSites& sites, const JumpWindows& windows) {
  Builder builder(program);
  const JumpTerm term = add_jump_term(builder, sites, windows);
  builder.output(term.visits);
  builder.output(term.visits * (term.visits - 1) / kMostFurtherVisits);
  builder.output(term.neighbours / kMostNeighbours);
  builder.output(term.near_ties);
  const PilotSample sample = run_pilot(builder);
  const auto total = [&](int output) { return std::accumulate(sample[output].begin(), sample[output].end(), 0.0); };
  return {total(0), std::max(std::max(total(1), total(2)) / std::max(total(0), 1.0), 1.0), total(3)};
}

// False if no width parts the boundaries.
bool narrow_windows(const Program& program, const JumpSites& sites, JumpWindows& windows, JumpStudy& study) {
  for (int round = 0; round < kMostNarrowings; ++round) {
    const auto [visits, factor, near_ties] = crowding_of(program, sites, windows);
    if (near_ties > 1 || ((study.is_crowded || round > 0) && visits < kFewestVisits)) return false;
    study.is_crowded = study.is_crowded || factor > 2;
    // By degrees, since neighbours need not thin out in proportion.
    const double narrowing = std::max(std::sqrt(factor), std::min(factor, 2.0));
    for (std::vector<double>& of_site : windows) {
      for (double& inverse : of_site) inverse = std::min(inverse * narrowing, kNoWindow);
    }
    if (narrowing == factor) return true;
  }
  return false;
}

}  // namespace

JumpStudy study_jumps(const Program& program, const JumpSites& sites, std::span<const DataSlopes* const> inputs) {
  JumpStudy study{.jumps = sites.has_other_jumps};
  if (sites.comparisons.empty()) return study;
  study.distance = HUGE_VAL;
  const MarginPilot pilot(program, sites);
  JumpWindows windows;
  for (std::size_t i = 0; i < sites.comparisons.size(); ++i) {
    // An equality that never holds is no boundary.
    const bool is_order = program.nodes[sites.comparisons[i]].op != Op::equal;
    windows.push_back(is_order ? pilot.inverse_windows(i, study) : std::vector<double>{});
    study.jumps = study.jumps || is_order || pilot.has_ties();
  }
  if (std::isfinite(study.room)) study.room = round_coarsely(study.room);
  study.distance = std::isfinite(study.distance) ? round_coarsely(std::max(study.distance, 1.0)) : 1;
  if (!study.jumps || sites.has_other_jumps || pilot.has_ties()) return study;
  study.is_crowded = std::ranges::count_if(windows, [](const auto& of_site) { return !of_site.empty(); }) > 1;
  if (!match_shared_boundaries(pilot.samples_for(windows))) return study;
  if (!narrow_windows(slightly_moved(without_outputs(program), inputs), sites, windows, study)) return study;
  for (std::vector<double>& of_site : windows) std::ranges::transform(of_site, of_site.begin(), round_coarsely);
  study.windows = std::move(windows);
  return study;
}

}  // namespace pathfold
