#include "accuracy/step_bias.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/simulate.hpp"
#include "engine/time_grid.hpp"
#include "variance/stopping.hpp"

namespace pathfold {
namespace {

constexpr double kShareOfRun = 0.055;
// Coarser grids show a larger bias for less work, and three rungs show how fast it falls.
constexpr int kRungs = 3;
constexpr int kThinning = 1 << kRungs;
constexpr double kFewestRungPaths = 1024;
// Under the tolerable bias, so that a second look does not ask for more again.
constexpr double kAimedBias = 0.25;
constexpr int kLargestRefinement = 16;
constexpr int kLargestRefinementAtOnce = 4;

// The models' default steps leave about this much bias, in standard deviations of one path's value.
constexpr double kUsualBias = 1.0 / 4000;
// A bias that cannot be told from zero refines the grid if it is likely above this many standard errors.
constexpr double kSuspectBias = 0.6;
constexpr double kSignificanceOfAHint = 2;
constexpr double kMostRowsAsIfAlone = 128;
constexpr int kLargestPrecaution = 4;
constexpr u64 kFewestPathsForPrecaution = 1 << 17;

// The root mean square of a bias, given a noisy measurement and the size that was to be expected without one.
double likely_size(Offset measured, double usual) {
  if (usual == 0) return 0;
  const double trust = usual * usual / (usual * usual + measured.error * measured.error);
  return std::hypot(trust * measured.value, std::sqrt(trust) * measured.error);
}

// What the requested run will be like.
struct Forecast {
  double paths = 0;
  std::vector<double> std_errors;  // by trade
};

// From the prices after `done` paths. `rate` is the power of the paths with which their errors may fall at best.
Forecast forecast_from(const Simulation& settings, std::span<const Estimate> prices, double done, double rate) {
  const auto cap = static_cast<double>(settings.paths);
  const ErrorTarget target = settings.variance.target;
  Forecast forecast{.paths = target.is_set() ? 0 : cap};
  for (const Estimate& price : prices) {
    const double allowed = allowed_error(price, target);
    forecast.std_errors.push_back(std::max(price.std_error * std::sqrt(done / cap), allowed));
    if (!target.is_set() || !(price.std_error > 0)) continue;
    forecast.paths = std::clamp(done * std::pow(price.std_error / allowed, 1 / rate), forecast.paths, cap);
  }
  return forecast;
}

std::span<const LadderJob> with_coarsest_grids(std::vector<LadderJob>& jobs) {
  for (LadderJob& job : jobs) {
    job.most_thinning = kThinning;
    job.fewest_steps = fewest_lawful_steps(job.job);
  }
  return jobs;
}

class BiasSearch {
 public:
  BiasSearch(BiasQuestion question, const Machine& machine)
      : question_(std::move(question)),
        settings_(question_.settings),
        machine_(machine),
        ladder_(with_coarsest_grids(question_.jobs), question_.bundler, machine) {}

  BiasStudy run() {
    const double rows = question_.bundler ? static_cast<double>(ladder_.trades()) : 1;
    if (!climb(1, kUnnoticedOperations * std::sqrt(rows))) return {};
    const VarianceSettings& variance = settings_.variance;
    // Only a pilot run can tell what variance reduction will do. Often the answer is not needed.
    const bool reduces_variance = variance.control_variate || variance.sampling.unit() > 1;
    std::optional<Forecast> piloted;
    if (reduces_variance && variance.target.is_set()) piloted = pilot_forecast();
    const auto forecast = [&] { return piloted ? *piloted : plain_forecast(); };
    int parts = 1;
    for (int studied = 0; studied < parts;) {
      studied = parts;
      climb(parts, machine_.agreed(kShareOfRun * forecast().paths * cost_as_run(parts)));
      if (parts == 1 && suspects_bias(reduces_variance))
        climb(1, kUnnoticedOperations * std::min(rows, kMostRowsAsIfAlone));
      if (settings_.steps_per_year) break;
      if (!sees_bias() && settings_.paths < kFewestPathsForPrecaution) break;
      if (reduces_variance && !piloted) piloted = pilot_forecast();
      parts = machine_.agreed(std::min(parts_needed(forecast(), parts), kLargestRefinementAtOnce * parts));
    }
    return conclude(parts);
  }

 private:
  // Brings the work so far up to `operations`, in equal shares for the rungs up to the run's grid. Returns false if
  // not even the lowest rung is within reach.
  bool climb(int parts, double operations) {
    const int own = ladder_.own_grid() + static_cast<int>(std::bit_width(static_cast<unsigned>(parts))) - 1;
    // With nothing coarser to compare, only finer rungs can tell how fast a bias falls.
    const int top = std::max(own - 1, sees_bias() ? std::min(own + 1, kRungs - 1) : 0);
    const int bottom = std::max(top - kRungs + 1, 0);
    Backend& backend = machine_.backend_for(operations);
    const double share = (operations - spent_) / (top - bottom + 1);
    const auto paths_on = [&](int grid) {
      return (share - ladder_.cost_to_set_up(grid)) / (3 * ladder_.cost_per_path(grid));
    };
    int end = spent_ > 0 ? bottom : bottom + 1;
    while (end <= top && machine_.agreed(paths_on(end) >= kFewestRungPaths)) ++end;
    if (end > bottom) ladder_.prepare(bottom, end);
    std::vector<std::pair<Level*, double>> wanted;
    for (int grid = bottom; grid < end; ++grid) {
      const double paths = paths_on(grid);
      spent_ += ladder_.cost_to_set_up(grid);
      Level* rung = ladder_.rung(grid);
      if (rung == nullptr) break;
      rung->compile_ahead(backend);
      wanted.emplace_back(rung, paths);
      if (grid == 0) wanted.emplace_back(ladder_.plain(0), paths / 2);
    }
    for (const auto& [level, paths] : wanted) {
      const double before = level->paths();
      level->extend_to(before + std::max(paths, 1.0), backend, machine_, work_);
      spent_ += (level->paths() - before) * level->cost_per_path();
    }
    return ladder_.rung(0) != nullptr;
  }

  // A kernel's path may be a pair. And its count takes in every halving of a bridge, which few steps make.
  double cost_as_run(int parts) const {
    constexpr double kOvercountOfABridge = 4;
    const Sampling sampling = settings_.variance.sampling;
    return question_.cost.for_steps(parts) / sampling.paths_per_sample /
           (sampling.is_sobol() ? kOvercountOfABridge : 1);
  }

  // Some rows of a large book look biased by chance. The more of them do, the less each has to stand out, much as in
  // Benjamini and Hochberg's rule.
  double least_significance(int parts) const {
    if (!question_.bundler) return 0;
    std::vector<double> found;
    for (std::size_t i = 0; i < ladder_.trades(); ++i) {
      const std::optional<BiasFit> fit = ladder_.own_bias(i, parts);
      if (fit && fit->bias.is_real()) found.push_back(fit->significance);
    }
    std::ranges::sort(found, std::greater());
    for (std::size_t rank = found.size(); rank > 0; --rank) {
      const double among = static_cast<double>(ladder_.trades()) / static_cast<double>(rank);
      if (found[rank - 1] > std::sqrt(kErrorsToBeReal * kErrorsToBeReal + 2 * std::log(among))) return found[rank - 1];
    }
    return HUGE_VAL;
  }

  bool sees_bias() const {
    const double least = least_significance(1);
    bool is_seen = false;
    for (std::size_t i = 0; i < ladder_.trades(); ++i) {
      const std::optional<BiasFit> fit = ladder_.own_bias(i, 1);
      is_seen = is_seen || (fit && fit->bias.is_real() && fit->significance >= least);
    }
    return machine_.agreed(is_seen);
  }

  // A book's rows share the work that one trade would have to itself, which may leave a large bias just out of sight.
  bool suspects_bias(bool reduces_variance) {
    if (!question_.bundler) return false;
    const double least = least_significance(1);
    const Forecast plain = plain_forecast();
    bool is_suspected = false;
    for (std::size_t i = 0; i < ladder_.trades(); ++i) {
      const std::optional<BiasFit> fit = ladder_.own_bias(i, 1);
      if (!fit || fit->significance < kSignificanceOfAHint || fit->significance >= least) continue;
      is_suspected = is_suspected || reduces_variance || std::abs(fit->bias.value) > kSuspectBias * plain.std_errors[i];
    }
    return machine_.agreed(is_suspected);
  }

  Forecast plain_forecast() {
    const Level& level = *ladder_.plain(0);
    std::vector<Estimate> prices;
    for (std::size_t i = 0; i < ladder_.trades(); ++i) prices.push_back(ladder_.price(i));
    return forecast_from(settings_, prices, level.paths(), 0.5);
  }

  Forecast pilot_forecast() {
    constexpr u64 kFewestPaths = 4096;
    constexpr u64 kPathsForATarget = 16384;
    Simulation pilot = settings_;
    pilot.cash_flows = false;
    pilot.sample_paths = 0;
    pilot.variance.target = {};
    pilot.seed = ~settings_.seed;
    const u64 paths = std::max(std::bit_floor(settings_.paths / 64), kFewestPaths);
    pilot.paths = settings_.variance.target.is_set() ? std::min(paths, kPathsForATarget) : paths;
    std::vector<Estimate> prices;
    if (const auto results = question_.run_pilot(pilot)) {
      for (const TradeResult& trade : results->trades) prices.push_back(trade.price);
    }
    return forecast_from(settings_, machine_.agreed(prices), static_cast<double>(pilot.paths),
                         settings_.variance.sampling.is_sobol() ? 0.75 : 0.5);
  }

  int parts_needed(const Forecast& forecast, int parts) {
    const double least = least_significance(parts);
    double needed = parts;
    for (std::size_t i = 0; i < ladder_.trades(); ++i) {
      const std::optional<BiasFit> fit = ladder_.own_bias(i, parts);
      if (!fit) continue;
      if (fit->bias.is_real() && fit->significance >= least) {
        const double errors = std::abs(fit->bias.value) / forecast.std_errors[i];
        if (errors > kTolerableBias) needed = std::max(needed, parts * std::pow(errors / kAimedBias, 1 / fit->order));
        continue;
      }
      const double usual = kUsualBias * ladder_.price(i).std_dev / parts;
      const double errors = likely_size(fit->bias, usual) / forecast.std_errors[i];
      if (errors > kSuspectBias)
        needed = std::max(needed, std::min<double>(parts * errors / kTolerableBias, kLargestPrecaution));
    }
    return static_cast<int>(std::ceil(std::min<double>(needed, kLargestRefinement)));
  }

  BiasStudy conclude(int parts) const {
    while (parts > 1 && !question_.plan_refined(parts)) parts /= 2;
    BiasStudy study{.parts = parts, .levels = ladder_.table(0, false)};
    for (std::size_t i = 0; i < ladder_.trades(); ++i) study.fits.push_back(ladder_.own_bias(i, parts));
    return study;
  }

  BiasQuestion question_;
  const Simulation& settings_;
  const Machine& machine_;
  Ladder ladder_;
  double spent_ = 0;
  RankReport work_;
};

}  // namespace

Job refined_job(Job job, int parts) {
  job.simulation.step_scale.parts = parts;
  return job;
}

int fewest_lawful_steps(Job job) {
  constexpr int kFewest = 4;
  job.simulation.steps_per_year.reset();
  job.simulation.step_scale.thinning = kThinning;
  try {
    return std::max(make_time_grid(job).steps(), kFewest);
  } catch (const InputError&) {
    return kMaxSteps;
  }
}

BiasStudy study_bias(BiasQuestion question, const Machine& machine) {
  return BiasSearch(std::move(question), machine).run();
}

BiasStudy study_bias(const Job& job, const Plan& plan, const Machine& machine, std::optional<Plan>& refined) {
  // The least that a study does is a round of paths on three grids. Beside a few very long paths, that is too much.
  const double least = 3.0 * kRoundPaths;
  const bool is_too_dear = static_cast<double>(job.simulation.paths) < least &&
                           least * cost_per_path(plan.kernel) > 30 * kUnnoticedOperations;
  if (plan.exact || is_too_dear) return {};
  const KernelCost cost = cost_of(plan.kernel);
  const auto run_pilot = [&](const Simulation& settings) {
    Job pilot = plain_job(job);
    pilot.simulation = settings;
    return simulate(pilot, make_plan(pilot), machine.backend(), machine.ranks());
  };
  const auto plan_refined = [&](int parts) {
    return (refined = plan_within_limits(refined_job(job, parts))).has_value();
  };
  return study_bias({.settings = job.simulation,
                     .jobs = {{.job = job, .shifting = job.simulation.variance.shifting}},
                     .cost = {cost.once, cost.per_step * plan.kernel.steps},
                     .run_pilot = run_pilot,
                     .plan_refined = plan_refined},
                    machine);
}

}  // namespace pathfold
