#include "accuracy/multilevel.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "accuracy/ladder.hpp"
#include "accuracy/step_bias.hpp"
#include "core/files.hpp"
#include "core/stopwatch.hpp"
#include "engine/error_warnings.hpp"
#include "engine/estimates.hpp"
#include "engine/lattice_trades.hpp"
#include "engine/rank_reports.hpp"
#include "engine/rare_paths.hpp"
#include "engine/time_grid.hpp"
#include "engine/variance_plan.hpp"
#include "variance/stopping.hpp"

namespace pathfold {
namespace {

constexpr double kFirstPlainPaths = 4096;
constexpr double kFirstRungPaths = 1024;
// For a smaller run on one grid, the first paths of the rungs would be a large part of the cost.
constexpr double kFewestPathsWorthLevels = 1 << 18;
constexpr double kLeastGain = 2;
constexpr double kLargestGrowth = 8;
// A few more paths than the variances ask for save a last round that adds next to nothing.
constexpr double kCaution = 1.03;
constexpr double kPathsPerKurtosis = 50;
constexpr double kPathsForAConstant = 1 << 20;
constexpr int kMostGridsPastOwn = 6;

class Telescope {
 public:
  Telescope(const Job& job, const Machine& machine)
      : job_(job),
        is_forced_(job.simulation.multilevel.value_or(false)),
        machine_(machine),
        ladder_(job, kMaxSteps, 2, machine),
        mine_{.host = host_name(), .device = machine.backend().device()} {}

  // Runs the first paths and chooses the coarsest grid. Returns false if one grid is the better choice.
  bool start() {
    levels_ = {ladder_.plain(0)};
    if (const Level* rung = ladder_.rung(0)) rung->compile_ahead(machine_.backend());
    extend(*levels_[0], kFirstPlainPaths);
    if (!machine_.agreed(is_finite() && (is_forced_ || is_large_and_tame()))) return false;
    ladder_.prepare(1, ladder_.own_grid());
    while (finest_grid() < std::max(ladder_.own_grid(), 1)) {
      if (!add_rung()) return false;
    }
    if (!machine_.agreed(is_finite())) return false;

    std::vector<double> costs;
    for (int grid = 0; grid <= finest_grid(); ++grid) costs.push_back(cost_from(grid));
    first_grid_ = machine_.agreed(static_cast<int>(std::min_element(costs.begin(), costs.end() - 1) - costs.begin()));
    const bool is_worthwhile = kLeastGain * costs[first_grid_] < costs[ladder_.own_grid()];
    levels_.erase(levels_.begin(), levels_.begin() + first_grid_);
    levels_[0] = ladder_.plain(first_grid_);
    extend(*levels_[0], kFirstPlainPaths);
    return is_forced_ || machine_.agreed(is_worthwhile && is_finite() && sum(paths_wanted()) <= cap());
  }

  // Returns false if some path's value was not finite.
  bool run(const RunHooks& hooks, const Tuning& probed) {
    lattice_.emplace(job_, machine_.backend(), machine_.ranks());
    if (hooks.checkpoints == nullptr) return refine(hooks.on_progress);
    archive_.emplace(*hooks.checkpoints, levels_[0]->fingerprint(), job_.simulation,
                     [this, &probed](std::vector<RankReport> ranks) { return report(probed, std::move(ranks), true); });
    const bool is_sound = refine(hooks.on_progress);
    is_sound ? hooks.checkpoints->end() : hooks.checkpoints->abandon();
    return is_sound;
  }

  MultilevelRun finish(const Tuning& probed) {
    count_own_paths();
    MultilevelRun run{report(probed, gather_reports(mine_, machine_.ranks()), false)};
    if (archive_) run.results.accumulators.history = archive_->packed();
    run.finest = *ladder_.plan(finest_grid());
    for (std::size_t i = 0; i < job_.trades.size(); ++i) {
      const std::optional<BiasFit> fit = ladder_.bias_of_grid(i, finest_grid());
      run.biases.push_back(fit ? std::optional(fit->bias) : std::nullopt);
    }
    for (const Level* level : levels_) run.operations += level->paths() * level->cost_per_path();
    return run;
  }

 private:
  bool refine(const std::function<void(const Progress&)>& on_progress) {
    while (machine_.agreed(is_finite())) {
      const std::vector<double> wanted = paths_wanted();
      const double before = paths();
      const std::vector<double> next = next_paths(wanted);
      for (std::size_t i = 0; i < levels_.size(); ++i) extend(*levels_[i], next[i]);
      if (on_progress && machine_.ranks().is_root()) {
        const u64 restored = archive_ ? archive_->restored_paths() : 0;
        const double expected = std::max(std::min(sum(wanted), cap()), paths());
        on_progress({static_cast<u64>(paths()), static_cast<u64>(expected), clock_.seconds(), portfolio(), restored});
      }
      if (paths() > before) continue;
      const bool may_refine =
          finest_grid() < ladder_.own_grid() + kMostGridsPastOwn && paths() + kFirstRungPaths < cap();
      if (!may_refine || !machine_.agreed(has_too_much_bias()) || !add_rung()) return true;
    }
    return false;
  }

  Results report(const Tuning& probed, std::vector<RankReport> ranks, bool is_partial) {
    const Simulation& settings = job_.simulation;
    Results results{.paths = static_cast<u64>(paths()),
                    .seed = settings.seed,
                    .precision = settings.precision,
                    .times = ladder_.plan(finest_grid())->times,
                    .exact = false,
                    .portfolio = portfolio(),
                    .ranks = std::move(ranks),
                    .simulate_seconds = clock_.seconds() - mine_.compile_seconds - lattice_->seconds(),
                    .partial = is_partial};
    ConvergencePoint end{results.paths, results.portfolio.mean, results.portfolio.std_error};
    for (std::size_t i = 0; i < job_.trades.size(); ++i) {
      const Trade& trade = job_.trades[i];
      TradeResult& result = results.trades.emplace_back(TradeResult{.id = trade.id,
                                                                    .type = trade.type,
                                                                    .quantity = trade.quantity,
                                                                    .price = price(i),
                                                                    .netting_set = trade.netting_set});
      result.doubtful = static_cast<int>(rests_on_rare_paths(probed, i));
      for (const auto& [name, output] : plan().trades[i].reports) result.outputs.push_back({name, total(output)});
      end.prices.push_back(result.price.mean);
      end.std_errors.push_back(result.price.std_error);
    }
    for (const auto& [name, output] : plan().netting_sets) results.netting_sets.push_back({name, total(output)});
    results.convergence = {end};
    results.checks = {.multilevel = 1, .levels = ladder_.table(first_grid_, true)};
    judge_errors(results, settings.variance);
    lattice_->add_to(results);
    return results;
  }

  static double sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

  const Plan& plan() const { return ladder_.coarsest(); }
  double cap() const { return static_cast<double>(job_.simulation.paths); }
  int finest_grid() const { return first_grid_ + static_cast<int>(levels_.size()) - 1; }
  Estimate price(std::size_t trade) const { return total(plan().trades[trade].price); }
  double allowed(std::size_t trade) const { return allowed_error(price(trade), job_.simulation.variance.target); }

  double paths() const {
    return std::accumulate(levels_.begin(), levels_.end(), 0.0,
                           [](double n, const Level* of) { return n + of->paths(); });
  }

  void count_own_paths() {
    mine_.paths = 0;
    for (const Level* level : levels_) mine_.paths += level->own_paths();
  }

  void extend(Level& level, double paths) {
    count_own_paths();
    level.extend_to(paths, machine_.backend(), machine_, mine_, archive_ ? &*archive_ : nullptr);
  }

  bool add_rung() {
    Level* rung = ladder_.rung(finest_grid());
    if (rung != nullptr) extend(*levels_.emplace_back(rung), kFirstRungPaths);
    return rung != nullptr;
  }

  // By level. A rung's sample may have missed the rare paths that differ, and no scheme here gains more than a factor
  // of 8 from one rung to the next.
  std::vector<double> variances(int output) const {
    std::vector<double> by_level;
    for (const Level* level : levels_) {
      by_level.push_back(
          std::max(std::pow(level->of(output).std_dev, 2), by_level.size() < 2 ? 0 : by_level.back() / 8));
    }
    return by_level;
  }

  // The spread and the higher moments are those of the coarsest grid.
  Estimate total(int output) const {
    Estimate whole = levels_[0]->of(output);
    const std::vector<double> by_level = variances(output);
    for (std::size_t i = 1; i < levels_.size(); ++i) {
      whole.mean += levels_[i]->of(output).mean;
      whole.std_error = std::hypot(whole.std_error, std::sqrt(by_level[i] / levels_[i]->paths()));
    }
    const double margin = student_quantile_975(static_cast<u64>(levels_.back()->paths()) - 1) * whole.std_error;
    whole.low = whole.mean - margin;
    whole.high = whole.mean + margin;
    return whole;
  }

  Estimate portfolio() const {
    return plan().portfolio ? total(*plan().portfolio) : times_quantity(price(0), job_.trades[0].quantity);
  }

  bool is_finite() const {
    for (int output = 0; output < plan().kernel.outputs; ++output) {
      if (!std::isfinite(total(output).high)) return false;
    }
    return true;
  }

  // A price that rests on rare paths is better served by importance sampling on one grid.
  bool is_large_and_tame() const {
    double needed = 0;
    for (std::size_t i = 0; i < job_.trades.size(); ++i) {
      if (job_.trades[i].lattice || !is_live(job_.trades[i].contract)) continue;
      if (price(i).std_dev == 0 || rests_on_few_samples(price(i), static_cast<u64>(paths()))) return false;
      needed = std::max(needed, std::pow(price(i).std_dev / allowed(i), 2));
    }
    return needed >= kFewestPathsWorthLevels && needed <= cap();
  }

  // Of the hardest trade, if the plain level were on this grid. For use while the levels still start at grid 0.
  double cost_from(int grid) const {
    double most = 0;
    for (std::size_t trade = 0; trade < job_.trades.size(); ++trade) {
      const std::vector<double> by_level = variances(plan().trades[trade].price);
      double root = std::sqrt(by_level[0] * ladder_.cost_per_path(grid));
      for (std::size_t i = grid + 1; i < levels_.size(); ++i)
        root += std::sqrt(by_level[i] * levels_[i]->cost_per_path());
      if (allowed(trade) > 0) most = std::max(most, std::pow(root / allowed(trade), 2));
    }
    return most;
  }

  // The cheapest counts that meet the target go as the root of a level's variance over its cost.
  std::vector<double> paths_wanted() const {
    std::vector<double> wanted;
    for (const Level* level : levels_) wanted.push_back(level->paths());
    for (std::size_t trade = 0; trade < job_.trades.size(); ++trade) {
      const Estimate so_far = price(trade);
      if (so_far.std_dev == 0 && ladder_.measures(trade)) wanted[0] = std::max(wanted[0], kPathsForAConstant);
      if (so_far.excess_kurtosis > 0) wanted[0] = std::max(wanted[0], kPathsPerKurtosis * so_far.excess_kurtosis);
      if (so_far.std_error <= allowed(trade)) continue;
      const std::vector<double> by_level = variances(plan().trades[trade].price);
      double root = 0;
      for (std::size_t i = 0; i < levels_.size(); ++i) root += std::sqrt(by_level[i] * levels_[i]->cost_per_path());
      for (std::size_t i = 0; i < levels_.size(); ++i) {
        const double paths = root * std::sqrt(by_level[i] / levels_[i]->cost_per_path()) / std::pow(allowed(trade), 2);
        if (by_level[i] > 0) wanted[i] = std::max(wanted[i], std::min(kCaution * paths, 1e30));
      }
    }
    return wanted;
  }

  // A step towards those counts, within the cap.
  std::vector<double> next_paths(std::vector<double> wanted) const {
    double room = cap();
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      wanted[i] = std::min(wanted[i], kLargestGrowth * levels_[i]->paths()) - levels_[i]->paths();
      room -= levels_[i]->paths() + static_cast<double>(levels_[i]->chunk_paths());
    }
    const double share = room > 0 ? std::min(room / sum(wanted), 1.0) : 0;
    for (std::size_t i = 0; i < levels_.size(); ++i) wanted[i] = levels_[i]->paths() + share * wanted[i];
    return wanted;
  }

  bool has_too_much_bias() const {
    for (std::size_t i = 0; i < job_.trades.size(); ++i) {
      const std::optional<BiasFit> fit = ladder_.bias_of_grid(i, finest_grid());
      const double tolerable = kTolerableBias * std::max(allowed(i), price(i).std_error);
      if (fit && std::hypot(fit->bias.value, fit->bias.error) > tolerable) return true;
    }
    return false;
  }

  const Job& job_;
  bool is_forced_;
  const Machine& machine_;
  Stopwatch clock_;
  Ladder ladder_;
  RankReport mine_;
  int first_grid_ = 0;
  std::vector<Level*> levels_;  // the plain one, then the rungs
  std::optional<LatticeTrades> lattice_;
  std::optional<LevelArchive> archive_;
};

}  // namespace

std::string obstacle_to_multilevel(const Job& job) {
  const Simulation& settings = job.simulation;
  const VarianceSettings& variance = settings.variance;
  const auto is_exercised = [](const Trade& trade) { return !trade.contract.exercise.parties.empty(); };
  if (!variance.target.is_set()) return "no target_error";
  if (settings.steps_per_year) return "steps_per_year";
  if (variance.sampling.is_sobol()) return "Sobol points";
  if (variance.sampling.is_antithetic()) return "antithetic";
  if (variance.control_variate) return "control_variate";
  if (variance.shifting == Shifting::always) return "importance_sampling";
  if (!settings.greeks.empty()) return "greeks";
  if (job.scenarios) return "[scenarios]";
  if (job.distribution) return "[distribution]";
  if (settings.cash_flows) return "cash_flows";
  if (settings.sample_paths > 0) return "sample_paths";
  if (static_cast<double>(settings.paths) < kFewestPathsWorthLevels) return "a cap of fewer than 262,144 paths";
  return std::ranges::any_of(job.trades, is_exercised) ? "early exercise" : "";
}

std::optional<MultilevelRun> try_multilevel(const Job& job, const Plan& plan, const Machine& machine,
                                            const RunHooks& hooks) {
  if (plan.exact || !job.simulation.multilevel.value_or(true) || !obstacle_to_multilevel(job).empty()) return {};
  Telescope telescope(job, machine);
  if (!telescope.start()) return {};
  // The levels have plain paths, which cannot show what they miss.
  const Tuning probed = agree_on_tuning(job, plan, machine.backend(), machine.ranks());
  for (std::size_t i = 0; i < job.trades.size(); ++i) {
    if (rests_on_rare_paths(probed, i) && !job.simulation.multilevel.value_or(false)) return {};
  }
  if (!telescope.run(hooks, probed)) return {};
  return telescope.finish(probed);
}

}  // namespace pathfold
