#include "accuracy/step_bias.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "accuracy/expected_bias.hpp"
#include "engine/simulate.hpp"
#include "variance/stopping.hpp"

namespace pathfold {
namespace {

constexpr double kShareOfRun = 0.035;
// Coarser grids show a larger bias for less work, and three rungs show how fast it falls.
constexpr int kRungs = 3;
constexpr double kFewestRungPaths = 1024;
// Under the tolerable bias, so that a second look does not ask for more again.
constexpr double kAimedBias = 0.25;
constexpr int kLargestRefinement = 16;
constexpr int kLargestRefinementAtOnce = 4;

// A bias that cannot be told from zero refines the grid if it is likely above this many standard errors.
constexpr double kSuspectBias = 0.6;
constexpr int kLargestPrecaution = 4;
constexpr u64 kFewestPathsForPrecaution = 1 << 17;

// What a short run may spend on a bias that is not yet known well enough. It is under a tenth of a second of one core.
constexpr double kOperationsToSharpen = 1e9;
constexpr double kMostSharpeningOfABook = 4;  // times that

// A given grid is studied after the run, so that a GPU compiles the rungs meanwhile. Not so a long study, as no
// checkpoint would hold the finished run.
constexpr double kMostOperationsAfterRun = 1e12;

std::span<const LadderJob> with_coarsest_grids(std::vector<LadderJob>& jobs) {
  for (LadderJob& job : jobs) {
    job.most_thinning = kLawfulThinning;
    job.fewest_steps = fewest_lawful_steps(job.job);
  }
  return jobs;
}

// Only a pilot run can tell what that will do.
bool reduces_variance(const Simulation& settings) {
  return settings.variance.control_variate || settings.variance.sampling.unit() > 1;
}

}  // namespace

BiasStudy::BiasStudy(BiasQuestion question, const Machine& machine)
    : question_(std::move(question)),
      machine_(machine),
      ladder_(with_coarsest_grids(question_.jobs), question_.bundler, machine) {
  question_.jobs.clear();
  climb(kUnnoticedOperations * std::sqrt(rows()));
  has_rungs_ = ladder_.rung(0) != nullptr;
  const Simulation& settings = question_.settings;
  if (!has_rungs_ || (reduces_variance(settings) && settings.variance.target.is_set())) return;
  const double operations = share_of_run(plain_forecast());
  prepare(operations);
  if (!settings.steps_per_year) prepare_for_refinement(operations);
  if (settings.steps_per_year && !settings.variance.target.is_set() && operations < kMostOperationsAfterRun)
    after_run_ = operations;
}

int BiasStudy::choose_grid() {
  if (!has_rungs_ || after_run_ > 0) return 1;
  const Simulation& settings = question_.settings;
  const bool is_large = settings.paths >= kFewestPathsForPrecaution;
  std::optional<Forecast> piloted;
  const auto forecast = [&](bool needs_errors) {
    if (needs_errors && reduces_variance(settings) && !piloted) piloted = pilot_forecast();
    return piloted ? *piloted : plain_forecast();
  };
  // A pilot that is sure to be needed comes first, since a GPU is still compiling the rungs.
  const bool pilots_first = settings.variance.target.is_set() || (is_large && !settings.steps_per_year);
  for (int studied = 0; studied < parts_;) {
    studied = parts_;
    climb(share_of_run(forecast(pilots_first)));
    if (settings.steps_per_year || (!is_large && !sees_bias())) break;
    sharpen(forecast(true).std_errors);
    parts_ = machine_.agreed(std::min(parts_needed(forecast(true)), kLargestRefinementAtOnce * parts_));
  }
  while (parts_ > 1 && !question_.plan_refined(parts_)) parts_ /= 2;
  return parts_;
}

void BiasStudy::finish(const std::vector<double>& std_errors) {
  if (!has_rungs_ || machine_.agreed(std_errors.empty())) return;
  if (after_run_ > 0) climb(after_run_);
  sharpen(std_errors);
}

// Measures on while what is not known of a bias matters beside the root's standard errors.
void BiasStudy::sharpen(const std::vector<double>& std_errors) {
  // The first round may show a bias, which calls for more rungs, or rule one out.
  for (int round = 0; round < 2; ++round) {
    const double operations = machine_.agreed(machine_.ranks().is_root() ? operations_to_resolve(std_errors) : 0);
    if (operations < 1.5 * spent_) return;
    climb(operations);
  }
}

std::vector<std::optional<BiasFit>> BiasStudy::fits() const {
  std::vector<std::optional<BiasFit>> fits;
  std::vector<u64> kinds;
  for (std::size_t i = 0; i < ladder_.trades(); ++i) {
    fits.push_back(ladder_.own_bias(i, parts_));
    if (fits.back()) fits.back()->bias.expected *= ladder_.tail_factor(i);
    kinds.push_back(ladder_.kind(i));
  }
  learn_from_peers(fits, kinds);
  return fits;
}

double BiasStudy::rows() const { return question_.bundler ? static_cast<double>(ladder_.trades()) : 1; }

// Makes the rungs up to the run's grid that would bring the work so far to `operations`, in equal shares.
std::vector<BiasStudy::Stint> BiasStudy::prepare(double operations) {
  const int own = ladder_.own_grid() + static_cast<int>(std::bit_width(static_cast<unsigned>(parts_))) - 1;
  // With nothing coarser to compare, only finer rungs can tell how fast a bias falls, or that it follows no law.
  const bool looks_finer = machine_.agreed(ladder_.coarseness() > kLawfulThinning / 2.0) || sees_bias();
  const int top = std::max(own - 1, looks_finer ? std::min(own + 2, kRungs - 1) : 0);
  const int bottom = std::max(top - kRungs + 1, 0);
  const double share = (operations - spent_) / (top - bottom + 1);
  const auto paths_on = [&](int grid) {
    return (share - ladder_.cost_to_set_up(grid)) / (3 * ladder_.cost_per_path(grid));
  };
  int end = spent_ > 0 ? bottom : bottom + 1;
  while (end <= top && machine_.agreed(paths_on(end) >= kFewestRungPaths)) ++end;
  if (end > bottom) ladder_.prepare(bottom, end);
  std::vector<Stint> stints;
  for (int grid = bottom; grid < end; ++grid) {
    const Stint stint{grid, std::max(paths_on(grid), 1.0)};
    spent_ += ladder_.cost_to_set_up(grid);
    const Level* rung = ladder_.rung(grid);
    if (rung == nullptr) break;
    rung->compile_ahead(machine_.backend_for(operations));
    stints.push_back(stint);
  }
  return stints;
}

// A long run will most likely be refined, and the kernels of its next rungs may as well compile beside the first.
void BiasStudy::prepare_for_refinement(double operations) {
  constexpr double kNegligibleShare = 0.002;
  const int end = ladder_.own_grid() + std::countr_zero(unsigned{kLargestRefinementAtOnce});
  for (int grid = ladder_.own_grid(); grid < end; ++grid) {
    if (machine_.agreed(ladder_.cost_to_set_up(grid) + kUnnoticedOperations > kNegligibleShare * operations)) return;
    if (const Level* rung = ladder_.rung(grid)) rung->compile_ahead(machine_.backend());
  }
}

void BiasStudy::climb(double operations) {
  const auto extend = [&](Level& level, double paths, Backend& backend) {
    const double before = level.paths();
    RankReport unused;
    level.extend_to(before + paths, backend, machine_, unused);
    level.unload();
    spent_ += (level.paths() - before) * level.cost_per_path();
  };
  for (const auto& [grid, paths] : prepare(operations)) {
    extend(*ladder_.rung(grid), paths, machine_.backend_for(operations));
    if (grid > 0) continue;
    // It gives only the spread of the prices, which is not worth a kernel on a GPU.
    Level& plain = *ladder_.plain(0);
    const double wanted = std::min(paths / 2, kUnnoticedOperations / plain.cost_per_path());
    if (machine_.agreed(wanted > plain.paths())) extend(plain, wanted, machine_.cpu());
  }
}

// A kernel's path may be a pair. And its count takes in every halving of a bridge, which few steps make.
double BiasStudy::share_of_run(const Forecast& forecast) const {
  constexpr double kOvercountOfABridge = 4;
  const Sampling sampling = question_.settings.variance.sampling;
  const double per_path =
      question_.cost.for_steps(parts_) / sampling.paths_per_sample / (sampling.is_sobol() ? kOvercountOfABridge : 1);
  return machine_.agreed(kShareOfRun * forecast.paths * per_path);
}

// In all, with what has been spent.
double BiasStudy::operations_to_resolve(const std::vector<double>& std_errors) const {
  constexpr double kHarmlessDoubt = 0.3;      // standard errors
  constexpr double kSharpestFigure = 0.15;    // of itself
  constexpr double kLargestUnseenBias = 1.5;  // standard errors, where none is expected
  const std::vector<std::optional<BiasFit>> found = fits();
  const double most = kOperationsToSharpen * std::min(std::sqrt(rows()), kMostSharpeningOfABook);
  double operations = 0;
  for (std::size_t i = 0; i < std_errors.size(); ++i) {
    if (!ladder_.measures(i) || !(std_errors[i] > 0)) continue;
    if (!found[i]) {
      const double to_reach = spent_ + 2 * kRungs * ladder_.paths_needed(i) * 3 * ladder_.cost_per_path(0);
      if (to_reach < most) operations = std::max(operations, to_reach);
      continue;
    }
    const Offset& bias = found[i]->bias;
    const bool matters = (rows() > 1 ? bias.weighed() : bias.likely()).size() > kHarmlessDoubt * std_errors[i];
    const double aim = std::max((matters ? kHarmlessDoubt : kLargestUnseenBias) * std_errors[i],
                                kSharpestFigure * std::abs(bias.value));
    const double wanted = spent_ * std::pow(bias.error / aim, 2);
    operations = std::max(operations, std::min(wanted, matters ? most : kOperationsToSharpen));
  }
  return operations;
}

// Some rows of a large book look biased by chance. The more of them do, the less each has to stand out, much as in
// Benjamini and Hochberg's rule.
double BiasStudy::least_significance(std::span<const std::optional<BiasFit>> fits) const {
  if (!question_.bundler) return 0;
  std::vector<double> found;
  for (const std::optional<BiasFit>& fit : fits) {
    if (fit && fit->bias.is_real()) found.push_back(fit->significance);
  }
  std::ranges::sort(found, std::greater());
  for (std::size_t rank = found.size(); rank > 0; --rank) {
    const double among = rows() / static_cast<double>(rank);
    if (found[rank - 1] > std::sqrt(kErrorsToBeReal * kErrorsToBeReal + 2 * std::log(among))) return found[rank - 1];
  }
  return HUGE_VAL;
}

bool BiasStudy::sees_bias() const {
  const std::vector<std::optional<BiasFit>> found = fits();
  const double least = least_significance(found);
  return machine_.agreed(std::ranges::any_of(
      found, [&](const auto& fit) { return fit && fit->bias.is_real() && fit->significance >= least; }));
}

// From the prices after `done` paths. `rate` is the power of the paths with which their errors may fall at best.
BiasStudy::Forecast BiasStudy::forecast_from(std::span<const Estimate> prices, double done, double rate) const {
  const auto cap = static_cast<double>(question_.settings.paths);
  const ErrorTarget target = question_.settings.variance.target;
  Forecast forecast{.paths = target.is_set() ? 0 : cap};
  for (const Estimate& price : prices) {
    const double allowed = allowed_error(price, target);
    forecast.std_errors.push_back(std::max(price.std_error * std::sqrt(done / cap), allowed));
    if (!target.is_set() || !(price.std_error > 0)) continue;
    forecast.paths = std::clamp(done * std::pow(price.std_error / allowed, 1 / rate), forecast.paths, cap);
  }
  return forecast;
}

BiasStudy::Forecast BiasStudy::plain_forecast() {
  std::vector<Estimate> prices;
  for (std::size_t i = 0; i < ladder_.trades(); ++i) prices.push_back(ladder_.price(i));
  return forecast_from(prices, ladder_.plain(0)->paths(), 0.5);
}

BiasStudy::Forecast BiasStudy::pilot_forecast() {
  constexpr u64 kFewestPaths = 4096;
  constexpr u64 kPathsForATarget = 16384;
  const Simulation& settings = question_.settings;
  Simulation pilot = settings;
  pilot.cash_flows = false;
  pilot.sample_paths = 0;
  pilot.variance.target = {};
  pilot.seed = ~settings.seed;
  const u64 paths = std::max(std::bit_floor(settings.paths / 64), kFewestPaths);
  pilot.paths = settings.variance.target.is_set() ? std::min(paths, kPathsForATarget) : paths;
  std::vector<Estimate> prices;
  if (const auto results = question_.run_pilot(pilot)) {
    for (const TradeResult& trade : results->trades) prices.push_back(trade.price);
    compile_seconds_ += results->ranks[0].compile_seconds;
  }
  return forecast_from(machine_.agreed(prices), static_cast<double>(pilot.paths),
                       settings.variance.sampling.is_sobol() ? 0.75 : 0.5);
}

int BiasStudy::parts_needed(const Forecast& forecast) const {
  const std::vector<std::optional<BiasFit>> found = fits();
  const double least = least_significance(found);
  double needed = parts_;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!found[i]) continue;
    const auto& [bias, order, significance] = *found[i];
    if (bias.is_real() && significance >= least) {
      const double errors = std::abs(bias.value) / forecast.std_errors[i];
      if (errors > kTolerableBias) needed = std::max(needed, parts_ * std::pow(errors / kAimedBias, 1 / order));
      continue;
    }
    // A hint among its peers or a far tail may widen an interval, but is no reason to make the run longer.
    const Offset usual{
        .value = bias.value, .error = bias.error, .expected = ladder_.own_bias(i, parts_)->bias.expected};
    const double errors = usual.weighed().size() / forecast.std_errors[i];
    if (errors > kSuspectBias)
      needed = std::max(needed, std::min<double>(parts_ * errors / kTolerableBias, kLargestPrecaution));
  }
  return static_cast<int>(std::ceil(std::min<double>(needed, kLargestRefinement)));
}

std::vector<double> final_std_errors(const std::optional<Results>& results) {
  std::vector<double> errors;
  if (!results || results->partial) return errors;
  for (const TradeResult& trade : results->trades) errors.push_back(trade.price.std_error);
  return errors;
}

std::optional<BiasQuestion> question_of(const Job& job, const Plan& plan, const Machine& machine,
                                        std::optional<Plan>& refined) {
  // The least that a study does is a round of paths on three grids. Beside a few very long paths, that is too much.
  const double least = 3.0 * kRoundPaths;
  const bool is_too_dear = static_cast<double>(job.simulation.paths) < least &&
                           least * cost_per_path(plan.kernel) > 30 * kUnnoticedOperations;
  if (plan.exact || is_too_dear) return std::nullopt;
  const KernelCost cost = cost_of(plan.kernel);
  const auto run_pilot = [job, &machine](const Simulation& settings) {
    Job pilot = plain_job(job);
    pilot.simulation = settings;
    return simulate(pilot, make_plan(pilot), machine.backend(), machine.ranks());
  };
  const auto plan_refined = [job, &refined](int parts) {
    return (refined = plan_within_limits(refined_job(job, parts))).has_value();
  };
  return BiasQuestion{.settings = job.simulation,
                      .jobs = {{.job = job, .shifting = job.simulation.variance.shifting}},
                      .cost = {cost.once, cost.per_step * plan.kernel.steps},
                      .run_pilot = run_pilot,
                      .plan_refined = plan_refined};
}

}  // namespace pathfold
