#include "engine/exercise_training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/bytes.hpp"
#include "core/stopwatch.hpp"
#include "core/threads.hpp"
#include "cpu/host_path_store.hpp"
#include "engine/exercise_setup.hpp"
#include "exec/host_threads.hpp"

namespace pathfold {
namespace {

// A rank traces so many jobs at once, and trains as many of them side by side as fit its memory.
constexpr std::size_t kJobsTogether = 64;

Job job_of_coarser(Job job) {
  Contract& contract = job.trades[0].contract;
  Contract coarser = *contract.exercise.coarser;
  coarser.assets = contract.assets;
  coarser.exercise.training_paths = contract.exercise.training_paths;
  contract = std::move(coarser);
  return job;
}

// Empty if a coefficient is not finite.
ExercisePolicy fitted_policy(TrainingSetup setup, const TrainingSet& set, const Fits& fits) {
  if (!std::ranges::all_of(fits, [](double number) { return std::isfinite(number); })) return {};
  const FitShape shape = set.design.shape;
  auto fit = fits.begin();
  for (auto run = setup.runs.rbegin(); run != setup.runs.rend(); ++run) {
    std::vector<double>& coefficients = setup.policy[run->right][run->index].coefficients;
    coefficients.assign(fit, fit + shape.deciding_terms);
    fit += fit_size(shape);
    if (set.checks_boundaries) coefficients[0] += fit[shape.terms + kLaterShift];
  }
  return std::move(setup.policy);
}

class PolicyTrainer {
 public:
  PolicyTrainer(const JobAt& job_at, Backend& backend, Communicator& ranks)
      : job_at_(job_at), gpu_store_(backend.path_store()), ranks_(ranks), threads_(host_threads(backend, ranks)) {}

  // A policy has the same bits whoever trains it, so each rank takes whole jobs. CPUs share those left over. A GPU
  // trains any job in less time than a message for each date would take.
  Training train(std::size_t count) && {
    const std::size_t team = ranks_.size();
    const std::size_t dealt = gpu_store_ != nullptr ? count : count / team * team;
    for (std::size_t first = 0; first < dealt; first += kJobsTogether * team)
      train_dealt(first, std::min(first + kJobsTogether * team, dealt));
    for (std::size_t job = dealt; job < count; ++job) keep(std::move(policies_of({job}, ranks_)[0]));
    return std::move(training_);
  }

 private:
  void train_dealt(std::size_t first, std::size_t end) {
    std::vector<std::size_t> mine;
    for (std::size_t job = first + ranks_.rank(); job < end; job += ranks_.size()) mine.push_back(job);
    Solo alone;
    std::string bytes;
    for (const ExercisePolicy& policy : policies_of(mine, alone)) bytes += packed(policy);
    std::vector<ByteReader> by_rank;
    for (std::string& of_rank :
         ByteReader(ranks_.broadcast(pack(ranks_.gather(bytes)))).next<std::vector<std::string>>())
      by_rank.emplace_back(std::move(of_rank));
    for (std::size_t i = 0; i < end - first; ++i) keep(next_policy(by_rank[i % by_rank.size()]));
  }

  void keep(ExercisePolicy policy) {
    if (policy.empty()) {
      throw RunError(
          fmt::format("the value of trade '{}' is not a number, infinite or too large to sum on some of the paths that "
                      "train its exercise rule. Look for a division by zero, a logarithm or root of a negative number, "
                      "or a model that explodes",
                      job_at_(training_.policies.size()).trades[0].id));
    }
    training_.policies.push_back(std::move(policy));
  }

  // A job's own rights come first in its policy, and then those of its coarser twin. A policy that failed is empty.
  std::vector<ExercisePolicy> policies_of(const std::vector<std::size_t>& indices, Communicator& team) {
    std::vector<Job> jobs;
    for (const std::size_t index : indices) {
      jobs.push_back(job_at_(index));
      if (has_coarser(jobs.back())) jobs.push_back(job_of_coarser(jobs.back()));
    }
    std::vector<ExercisePolicy> trained = policies_of_own_rights(jobs, team);
    std::vector<ExercisePolicy> policies;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      ExercisePolicy& policy = policies.emplace_back(std::move(trained[i]));
      if (!has_coarser(jobs[i])) continue;
      const ExercisePolicy& coarser = trained[++i];
      if (coarser.empty()) policy.clear();
      if (!policy.empty()) policy.insert(policy.end(), coarser.begin(), coarser.end());
    }
    return policies;
  }

  std::vector<ExercisePolicy> policies_of_own_rights(const std::vector<Job>& jobs, Communicator& team) {
    const Stopwatch preparing;
    std::vector<TrainingSetup> setups(jobs.size());
    for_each_task(jobs.size(), team.size() > 1 ? 1 : threads_,
                  [&](std::size_t i) { setups[i] = set_up_training(jobs[i], team); });
    std::vector<TrainingSet> sets;
    for (TrainingSetup& setup : setups) {
      if (!setup.runs.empty()) sets.push_back(std::move(setup.set));
    }
    const std::unique_ptr<PathStore> on_host = gpu_store_ == nullptr ? make_host_path_store(threads_, team) : nullptr;
    PathStore& store = on_host ? *on_host : *gpu_store_;
    store.load(sets);
    training_.compile_seconds += preparing.seconds();

    const Stopwatch working;
    const std::vector<Fits> fits = store.fit(sets);
    training_.simulate_seconds += working.seconds();
    std::vector<ExercisePolicy> policies;
    for (std::size_t next = 0; TrainingSetup & setup : setups) {
      const std::size_t set = setup.runs.empty() ? sets.size() : next++;
      policies.push_back(set == sets.size() ? setup.policy : fitted_policy(std::move(setup), sets[set], fits[set]));
    }
    return policies;
  }

  static bool has_coarser(const Job& job) { return job.trades[0].contract.exercise.coarser != nullptr; }

  const JobAt& job_at_;
  PathStore* gpu_store_;
  Communicator& ranks_;
  int threads_;
  Training training_;
};

// The job's rights are those of the policy from `first_right` on.
void add_entries(const Job& job, const ExercisePolicy& policy, int first_right, std::vector<RuleEntry>& entries) {
  const RecordedPaths pilot = trace_pilot(job, make_time_grid(job));
  if (pilot.runs.empty()) return;
  const ExerciseBasis basis(pilot.regressors, 0, true);  // the usual terms are its first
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

}  // namespace

Training train_each(std::size_t count, const JobAt& job_at, Backend& backend, Communicator& ranks) {
  return PolicyTrainer(job_at, backend, ranks).train(count);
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
