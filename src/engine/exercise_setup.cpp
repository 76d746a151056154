#include "engine/exercise_setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/bytes.hpp"
#include "cpu/cpu_backend.hpp"

namespace pathfold {
namespace {

constexpr u64 kScalingPaths = 512;
// If fewer of them have a choice on any date, a larger pilot shows where the choices lie.
constexpr double kShareForSmallPilot = 0.125;
constexpr u64 kMostScalingPaths = 4096;
constexpr u64 kMostScalingNumbers = 1 << 22;
// Training paths times the numbers kept of each.
constexpr double kDefaultStoredNumbers = 1 << 26;
constexpr double kMostStoredNumbers = 1 << 29;
constexpr u64 kFewestDefaultPaths = 4096;

// What the pilot's paths show of one date.
class PilotDate {
 public:
  PilotDate(const std::vector<double>& sample, const RecordedPaths& pilot, const DecisionRun& run, bool is_holder_alone)
      : sample_(sample), paths_(sample.size() / pilot.kernel.outputs), run_(run) {
    const auto flows = std::span(sample).subspan(pilot.value * paths_, paths_);
    rule_.needs_positive_amount =
        is_holder_alone && std::ranges::equal(flows, column(kPilotFlowsSoFar), std::greater_equal());
    std::vector<u64> all;
    for (u64 path = 0; path < paths_; ++path) {
      all.push_back(path);
      const bool is_worth_taking = !rule_.needs_positive_amount || column(kPilotAmount)[path] > 0;
      if (column(kPilotIsOpen)[path] != 0 && is_worth_taking) choosing_.push_back(path);
    }
    for (int regressor = 0; regressor < pilot.regressors; ++regressor) {
      add_scaling(column(kPilotRegressors + regressor), all);
    }
  }

  const ExerciseRule& rule() const { return rule_; }
  bool shows_spread() const { return choosing_.size() >= 16; }
  double share_with_choice() const { return static_cast<double>(choosing_.size()) / static_cast<double>(paths_); }

 private:
  std::span<const double> column(u32 output) const {
    return std::span(sample_).subspan(run_.outputs[output] * paths_, paths_);
  }

  template <class Of>
  static double mean_over(const std::vector<u64>& paths, const Of& of) {
    double sum = 0;
    for (const u64 path : paths) sum += std::isfinite(of(path)) ? of(path) : 0;
    return sum / static_cast<double>(paths.size());
  }

  // By the mean absolute deviation, which a heavy tail moves less than it does the variance.
  void add_scaling(std::span<const double> values, const std::vector<u64>& all) {
    constexpr double kDeviationsPerUnit = 3;
    constexpr double kRoundingShare = 1e-6;
    const auto mean_of = [&](const std::vector<u64>& paths) {
      return mean_over(paths, [&](u64 path) { return values[path]; });
    };
    const auto deviation_of = [&](const std::vector<u64>& paths) {
      return mean_over(paths, [&, mean = mean_of(paths)](u64 path) { return std::abs(values[path] - mean); });
    };
    const double centre = mean_of(choosing_.empty() ? all : choosing_);
    const double deviation = deviation_of(shows_spread() ? choosing_ : all);
    rule_.centres.push_back(centre);
    const bool varies = deviation > kRoundingShare * std::abs(centre) && deviation > 1e-30;
    rule_.scales.push_back(varies ? 1 / (kDeviationsPerUnit * deviation) : 0);
  }

  const std::vector<double>& sample_;
  u64 paths_;
  const DecisionRun& run_;
  ExerciseRule rule_;
  std::vector<u64> choosing_;
};

// Its rules have centres and scales, but no coefficients.
struct Scaling {
  ExercisePolicy policy;
  double share_with_choice = 0;  // the largest of any date
};

Scaling scaling_from(const Job& job, const RecordedPaths& pilot, u64 paths) {
  const std::vector<Party>& parties = job.trades[0].contract.exercise.parties;
  const std::unique_ptr<Backend> cpu = make_cpu_backend(1);
  const std::vector<double> sample =
      cpu->load(pilot.kernel, job.simulation.precision)->sample({job.simulation.seed, Purpose::pilot}, {0, paths});
  Scaling scaling{ExercisePolicy(parties.size())};
  std::vector<std::vector<int>> with_spread(parties.size());  // by right
  for (const DecisionRun& run : pilot.runs) {
    const PilotDate date(sample, pilot, run, std::ranges::count(parties, Party::issuer) == 0);
    scaling.policy[run.right].resize(run.index + 1);
    scaling.policy[run.right].back() = date.rule();
    scaling.share_with_choice = std::max(scaling.share_with_choice, date.share_with_choice());
    if (date.shows_spread() && run.step >= 0) with_spread[run.right].push_back(run.index);
  }
  // A date's weights come from the next date's rule, so the scaling must not jump where the choices become few.
  for (const DecisionRun& run : pilot.runs) {
    const std::vector<int>& known = with_spread[run.right];
    if (known.empty() || run.step < 0) continue;
    const int lender = *std::min(std::ranges::lower_bound(known, run.index), known.end() - 1);
    std::vector<ExerciseRule>& rules = scaling.policy[run.right];
    rules[run.index].centres = rules[lender].centres;
    rules[run.index].scales = rules[lender].scales;
  }
  return scaling;
}

// The root's pilot decides for all, since the ranks' processors may round differently.
Scaling agree_on_scaling(const Job& job, const RecordedPaths& pilot, Communicator& ranks) {
  Scaling scaling;
  if (ranks.is_root()) {
    scaling = scaling_from(job, pilot, kScalingPaths);
    const u64 most_paths = std::min(kMostScalingPaths, kMostScalingNumbers / pilot.kernel.outputs);
    if (scaling.share_with_choice < kShareForSmallPilot && most_paths > kScalingPaths)
      scaling = scaling_from(job, pilot, most_paths);
  }
  ByteReader reader(ranks.broadcast(packed(scaling.policy) + pack(scaling.share_with_choice)));
  return {next_policy(reader), reader.next<double>()};
}

// More terms need more paths, as does a fit without hedges, or one on the few paths that come into the money.
// So do Greeks: they feel an error of the boundary in the first order, and a price only in the second.
u64 default_training_paths(const ExerciseBasis& basis, bool is_hedged, double share_with_choice,
                           double numbers_per_path, bool has_greeks) {
  const double per_deciding_term = has_greeks ? 32768 : basis.regressors() == 1 ? 3072 : 4096;
  const double most_numbers = kDefaultStoredNumbers * (has_greeks ? 2 : 1);
  const double wanted = per_deciding_term * basis.design().shape.deciding_terms * (is_hedged ? 1 : 8) /
                        std::clamp(3 * share_with_choice, 0.125, 1.0);
  return std::max(static_cast<u64>(std::min(wanted, most_numbers / numbers_per_path)), kFewestDefaultPaths);
}

double numbers_per_path_of(const RecordedPaths& pilot) {
  return static_cast<double>(pilot.runs.size() * ExerciseBasis(pilot.regressors, pilot.moves).design().inputs);
}

void refuse_if_too_much_to_store(const Trade& trade, const RecordedPaths& pilot) {
  const u64 asked = trade.contract.exercise.training_paths;
  const u64 paths = asked > 0 ? asked : kFewestDefaultPaths;
  const double numbers_per_path = numbers_per_path_of(pilot);
  if (static_cast<double>(paths) * numbers_per_path <= kMostStoredNumbers) return;
  throw InputError(trade.place,
                   fmt::format("training would keep {:.0f} numbers for each of {} paths; expected at most {:.0f} in "
                               "all. Use fewer exercise dates or a smaller training_paths",
                               numbers_per_path, paths, kMostStoredNumbers));
}

std::vector<StoredDate> dates_of(const std::vector<DecisionRun>& runs, const std::vector<Party>& parties) {
  std::vector<StoredDate> dates;
  std::vector<int> guides(parties.size(), -1);
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    const int guide = std::exchange(guides[run->right], static_cast<int>(dates.size()));
    dates.push_back({run->outputs, parties[run->right] == Party::holder, guide});
  }
  return dates;
}

}  // namespace

std::string packed(const ExercisePolicy& policy) {
  std::string bytes = pack(policy.size());
  for (const std::vector<ExerciseRule>& rules : policy) {
    bytes += pack(rules.size());
    for (const ExerciseRule& rule : rules)
      bytes += pack(rule.needs_positive_amount, rule.centres, rule.scales, rule.coefficients);
  }
  return bytes;
}

ExercisePolicy next_policy(ByteReader& reader) {
  ExercisePolicy policy(reader.next<std::size_t>());
  for (std::vector<ExerciseRule>& rules : policy) {
    rules.resize(reader.next<std::size_t>());
    for (ExerciseRule& rule : rules)
      reader.read(rule.needs_positive_amount, rule.centres, rule.scales, rule.coefficients);
  }
  return policy;
}

void check_training(const Job& job) {
  const RecordedPaths pilot = trace_pilot(job, make_time_grid(job));
  if (!pilot.runs.empty()) refuse_if_too_much_to_store(job.trades[0], pilot);
}

TrainingSetup set_up_training(const Job& job, Communicator& ranks) {
  require(job.trades.size() == 1 && !job.simulation.cash_flows, "training takes a job from job_of_one");
  const ExerciseRights& rights = job.trades[0].contract.exercise;
  const TimeGrid grid = make_time_grid(job);
  const RecordedPaths pilot = trace_pilot(job, grid);
  if (pilot.runs.empty()) return {ExercisePolicy(rights.parties.size())};
  const bool has_greeks = !job.simulation.greeks.empty();
  const ExerciseBasis basis(pilot.regressors, pilot.moves, has_greeks);
  refuse_if_too_much_to_store(job.trades[0], pilot);

  auto [policy, share_with_choice] = agree_on_scaling(job, pilot, ranks);
  const u64 wanted = rights.training_paths > 0 ? rights.training_paths
                                               : default_training_paths(basis, pilot.moves > 0, share_with_choice,
                                                                        numbers_per_path_of(pilot), has_greeks);
  RecordedPaths paths = trace_training(job, grid, pilot, policy);
  // A polynomial follows the gain of one regressor on dates that are far apart, and a check would only add noise.
  constexpr std::size_t kMostSmoothDates = 16;
  const bool is_smooth = pilot.regressors == 1 && pilot.runs.size() <= kMostSmoothDates;
  TrainingSet set{.kernel = std::move(paths.kernel),
                  .precision = job.simulation.precision,
                  .stream = {job.simulation.seed, Purpose::training},
                  .paths = chunks_in(wanted, kRoundPaths) * kRoundPaths,
                  .value = paths.value,
                  .design = basis.design(),
                  .dates = dates_of(paths.runs, rights.parties),
                  .checks_boundaries = has_greeks && !is_smooth};
  // A boundary is checked while the date before it is summed, so the first needs one more.
  if (set.checks_boundaries) set.dates.push_back(StoredDate(set.dates.back()));
  return {std::move(policy), std::move(paths.runs), std::move(set)};
}

}  // namespace pathfold
