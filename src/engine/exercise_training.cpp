#include "engine/exercise_training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/bytes.hpp"
#include "core/stopwatch.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/host_path_store.hpp"
#include "engine/batches.hpp"
#include "engine/exercise_fit.hpp"
#include "engine/exercise_paths.hpp"

namespace pathfold {
namespace {

constexpr u64 kScalingPaths = 512;
// Training paths times the numbers kept of each, on all ranks together.
constexpr double kDefaultStoredNumbers = 1 << 26;
constexpr double kMostStoredNumbers = 1 << 29;
constexpr u64 kFewestDefaultPaths = 4096;

// What the pilot's paths show of one date.
class PilotDate {
 public:
  PilotDate(const std::vector<double>& sample, const RecordedPaths& pilot, const DecisionRun& run, bool is_holder_alone)
      : sample_(sample), run_(run) {
    const auto flows = std::span(sample).subspan(pilot.value * kScalingPaths, kScalingPaths);
    rule_.needs_positive_amount =
        is_holder_alone && std::ranges::equal(flows, column(kPilotFlowsSoFar), std::greater_equal());
    std::vector<u64> all;
    for (u64 path = 0; path < kScalingPaths; ++path) {
      all.push_back(path);
      const bool is_worth_taking = !rule_.needs_positive_amount || column(kPilotAmount)[path] > 0;
      if (column(kPilotIsOpen)[path] != 0 && is_worth_taking) choosing_.push_back(path);
    }
    for (int regressor = 0; regressor < pilot.regressors; ++regressor) {
      add_scaling(column(kPilotRegressors + regressor), all);
    }
  }

  const ExerciseRule& rule() const { return rule_; }
  double share_with_choice() const { return static_cast<double>(choosing_.size()) / kScalingPaths; }

 private:
  std::span<const double> column(u32 output) const {
    return std::span(sample_).subspan(run_.outputs[output] * kScalingPaths, kScalingPaths);
  }

  template <class Of>
  static double mean_over(const std::vector<u64>& paths, const Of& of) {
    double sum = 0;
    for (const u64 path : paths) sum += std::isfinite(of(path)) ? of(path) : 0;
    return sum / static_cast<double>(paths.size());
  }

  // By the mean absolute deviation, which a heavy tail moves less than it does the variance.
  void add_scaling(std::span<const double> values, const std::vector<u64>& all) {
    constexpr std::size_t kFewestForSpread = 16;
    constexpr double kDeviationsPerUnit = 3;
    constexpr double kRoundingShare = 1e-6;
    const auto mean_of = [&](const std::vector<u64>& paths) {
      return mean_over(paths, [&](u64 path) { return values[path]; });
    };
    const auto deviation_of = [&](const std::vector<u64>& paths) {
      return mean_over(paths, [&, mean = mean_of(paths)](u64 path) { return std::abs(values[path] - mean); });
    };
    const double centre = mean_of(choosing_.empty() ? all : choosing_);
    const double deviation = deviation_of(choosing_.size() < kFewestForSpread ? all : choosing_);
    rule_.centres.push_back(centre);
    const bool varies = deviation > kRoundingShare * std::abs(centre) && deviation > 1e-30;
    rule_.scales.push_back(varies ? 1 / (kDeviationsPerUnit * deviation) : 0);
  }

  const std::vector<double>& sample_;
  const DecisionRun& run_;
  ExerciseRule rule_;
  std::vector<u64> choosing_;
};

// A policy with centres and scales but no coefficients, and the largest share of paths with a choice on any date.
// The root's pilot decides for all, since the ranks' processors may round differently.
std::pair<ExercisePolicy, double> agree_on_scaling(const Job& job, const RecordedPaths& pilot, Communicator& ranks) {
  const std::vector<Party>& parties = job.trades[0].contract.exercise.parties;
  std::string bytes;
  if (ranks.is_root()) {
    const std::unique_ptr<Backend> cpu = make_cpu_backend(1);
    const std::vector<double> sample = cpu->load(pilot.kernel, job.simulation.precision)
                                           ->sample({job.simulation.seed, Purpose::pilot}, {0, kScalingPaths});
    for (const DecisionRun& run : pilot.runs) {
      const PilotDate date(sample, pilot, run, std::ranges::count(parties, Party::issuer) == 0);
      const ExerciseRule& rule = date.rule();
      bytes += pack(rule.needs_positive_amount, rule.centres, rule.scales, date.share_with_choice());
    }
  }
  ByteReader reader(ranks.broadcast(std::move(bytes)));
  ExercisePolicy policy(parties.size());
  double share = 0;
  for (const DecisionRun& run : pilot.runs) {
    policy[run.right].resize(run.index + 1);
    ExerciseRule& rule = policy[run.right].back();
    reader.read(rule.needs_positive_amount, rule.centres, rule.scales);
    share = std::max(share, reader.next<double>());
  }
  return {std::move(policy), share};
}

// More terms need more paths, as does a fit without hedges, or one on the few paths that come into the money.
// So do Greeks: they feel an error of the boundary in the first order, and a price only in the second.
u64 default_training_paths(const Design& design, bool is_hedged, double share_with_choice, double numbers_per_path,
                           bool has_greeks) {
  const double per_deciding_term = has_greeks ? 32768 : 4096;
  const double most_numbers = kDefaultStoredNumbers * (has_greeks ? 2 : 1);
  const double wanted =
      per_deciding_term * design.deciding_terms * (is_hedged ? 1 : 8) / std::clamp(3 * share_with_choice, 0.125, 1.0);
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

// One reduction of integers a date. The root solves for all.
std::vector<double> agree_on_fit(const Trade& trade, const Design& design, Sums moments, Communicator& ranks) {
  ranks.reduce_sum(moments.words());
  std::vector<double> coefficients;
  if (ranks.is_root()) coefficients = fit_terms(design, moments).value_or(coefficients);
  coefficients = ByteReader(ranks.broadcast(pack(coefficients))).next<std::vector<double>>();
  if (!coefficients.empty()) return coefficients;
  throw RunError(
      fmt::format("the value of trade '{}' is not a number, infinite or too large to sum on some of the paths that "
                  "train its exercise rule. Look for a division by zero, a logarithm or root of a negative number, "
                  "or a model that explodes",
                  trade.id));
}

void sweep_back(const Trade& trade, const RecordedPaths& paths, const Design& design, PathStore& store,
                Communicator& ranks, ExercisePolicy& policy) {
  std::optional<StoredDate> later;
  std::vector focus(policy.size(), std::vector<double>(design.deciding_terms));  // by right
  for (auto run = paths.runs.rbegin(); run != paths.runs.rend(); ++run) {
    StoredDate date{run->outputs, focus[run->right]};
    date.coefficients = agree_on_fit(trade, design, store.step_back(later ? &*later : nullptr, date), ranks);
    // The fit is of what carrying on adds to the holder's value.
    const auto deciding = std::span(date.coefficients).first(design.deciding_terms);
    if (trade.contract.exercise.parties[run->right] == Party::holder) {
      for (double& coefficient : deciding) coefficient = 0 - coefficient;
    }
    // The constant of the idle paths, which follows, is no hedge: it must stay in their values.
    date.coefficients[design.deciding_terms] = 0;
    policy[run->right][run->index].coefficients.assign(deciding.begin(), deciding.end());
    focus[run->right] = focus_from(design, policy[run->right][run->index].coefficients);
    later = std::move(date);
  }
}

Training train_own_rights(const Job& job, Backend& backend, Communicator& ranks) {
  require(job.trades.size() == 1 && !job.simulation.cash_flows, "training takes a job from job_of_one");
  const Trade& trade = job.trades[0];
  const ExerciseRights& rights = trade.contract.exercise;
  const Stopwatch preparing;
  const TimeGrid grid = make_time_grid(job);
  const RecordedPaths pilot = trace_pilot(job, grid);
  if (pilot.runs.empty()) return {ExercisePolicy(rights.parties.size())};
  const ExerciseBasis basis(pilot.regressors, pilot.moves);
  const Design& design = basis.design();
  refuse_if_too_much_to_store(trade, pilot);

  auto [policy, share_with_choice] = agree_on_scaling(job, pilot, ranks);
  const u64 wanted = rights.training_paths > 0
                         ? rights.training_paths
                         : default_training_paths(design, pilot.moves > 0, share_with_choice,
                                                  numbers_per_path_of(pilot), !job.simulation.greeks.empty());
  Training training{.policy = std::move(policy), .paths = chunks_in(wanted, kRoundPaths) * kRoundPaths};
  const RecordedPaths paths = trace_training(job, grid, pilot, training.policy);
  const std::unique_ptr<PathStore> on_host = backend.path_store() == nullptr ? make_host_path_store(backend) : nullptr;
  PathStore& store = on_host ? *on_host : *backend.path_store();
  store.load(paths.kernel, job.simulation.precision, design);
  training.compile_seconds = preparing.seconds();

  const Stopwatch working;
  store.record({job.simulation.seed, Purpose::training},
               share_of({0, training.paths}, kRoundPaths, ranks.rank(), ranks.size()), paths.value);
  sweep_back(trade, paths, design, store, ranks, training.policy);
  training.simulate_seconds = working.seconds();
  return training;
}

// The job's rights are those of the policy from `first_right` on.
void add_entries(const Job& job, const ExercisePolicy& policy, int first_right, std::vector<RuleEntry>& entries) {
  const RecordedPaths pilot = trace_pilot(job, make_time_grid(job));
  if (pilot.runs.empty()) return;
  const ExerciseBasis basis(pilot.regressors, 0);
  for (const DecisionRun& run : pilot.runs) {
    const ExerciseRule& rule = policy.at(first_right + run.right).at(run.index);
    const auto add = [&](std::string name, double value) {
      entries.push_back({first_right + run.right, run.time, std::move(name), value});
    };
    add("needs_positive_amount", rule.needs_positive_amount ? 1 : 0);
    for (int i = 0; i < pilot.regressors; ++i) {
      add(fmt::format("centre{}", i + 1), rule.centres[i]);
      add(fmt::format("scale{}", i + 1), rule.scales[i]);
    }
    for (int term = 0; term < std::ssize(rule.coefficients); ++term) {
      add(basis.name_of_term(term), rule.coefficients[term]);
    }
  }
}

Job job_of_coarser(Job job) {
  Contract& contract = job.trades[0].contract;
  Contract coarser = *contract.exercise.coarser;
  coarser.assets = contract.assets;
  coarser.exercise.training_paths = contract.exercise.training_paths;
  contract = std::move(coarser);
  return job;
}

}  // namespace

void check_training(const Job& job) {
  const RecordedPaths pilot = trace_pilot(job, make_time_grid(job));
  if (!pilot.runs.empty()) refuse_if_too_much_to_store(job.trades[0], pilot);
}

Training train_exercise(const Job& job, Backend& backend, Communicator& ranks) {
  Training training = train_own_rights(job, backend, ranks);
  if (!job.trades[0].contract.exercise.coarser) return training;
  const Training coarser = train_own_rights(job_of_coarser(job), backend, ranks);
  training.policy.insert(training.policy.end(), coarser.policy.begin(), coarser.policy.end());
  training.compile_seconds += coarser.compile_seconds;
  training.simulate_seconds += coarser.simulate_seconds;
  return training;
}

Job job_of_one(const Job& job, const Trade& trade) {
  Job one{job.simulation, job.clock, job.rate, job.correlation, job.assets, {trade}};
  one.simulation.cash_flows = false;
  one.simulation.sample_paths = 0;
  one.simulation.variance = {};
  return one;
}

std::vector<RuleEntry> rule_entries(const Job& job) {
  const ExerciseRights& rights = job.trades.at(0).contract.exercise;
  std::vector<RuleEntry> entries;
  add_entries(job, rights.policy, 0, entries);
  if (rights.coarser) add_entries(job_of_coarser(job), rights.policy, static_cast<int>(rights.parties.size()), entries);
  return entries;
}

}  // namespace pathfold
