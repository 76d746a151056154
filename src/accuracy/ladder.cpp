#include "accuracy/ladder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "accuracy/coupling.hpp"
#include "core/threads.hpp"
#include "engine/time_grid.hpp"
#include "variance/stopping.hpp"
#include "variance/subject.hpp"

namespace pathfold {
namespace {

constexpr u64 kCentringPaths = 256;
constexpr int kMostGrids = 21;  // the last has over a million steps

Job on_scale(Job job, StepScale scale) {
  job.simulation.step_scale = scale;
  return job;
}

// Dates and a scheme's longest step put an end to thinning.
int thinning_of(const Job& job, int most, int fewest_steps) {
  int thinning = 1;
  for (int steps = make_time_grid(job).steps(); thinning < most; thinning *= 2) {
    const int fewer = make_time_grid(on_scale(job, {.thinning = 2 * thinning})).steps();
    if (fewer < fewest_steps || 3 * fewer > 2 * steps) break;
    steps = fewer;
  }
  return thinning;
}

// The mean length of the step that a moment of the trade's life lies in.
double typical_step(const TimeGrid& grid, const Contract& contract) {
  int end = 0;
  for (const Event& event : contract.events) {
    if (!event.times.empty()) end = std::max(end, grid.point_of(event.times.back()));
  }
  double squares = 0;
  for (int i = 0; i < end; ++i) squares += std::pow(grid.times[i + 1] - grid.times[i], 2);
  return end > 0 ? squares / grid.times[end] : 0;
}

std::vector<Centring> centring_of(const Job& job, const Plan& plan, const Machine& machine) {
  std::vector<Centring> centring;
  if (machine.ranks().is_root()) {
    const Precision precision = job.simulation.precision;
    const std::vector<double> pilot =
        machine.cpu().load(plan.kernel, precision)->sample({job.simulation.seed, Purpose::pilot}, {0, kCentringPaths});
    for (int i = 0; i < plan.kernel.outputs; ++i) {
      const auto values = std::span(pilot).subspan(i * kCentringPaths, kCentringPaths);
      centring.push_back(choose_centring(values, plan.magnitudes[i], precision));
    }
  }
  return machine.agreed(centring);
}

}  // namespace

Job plain_job(const Job& job) {
  Job plain = job;
  plain.simulation.variance = {};
  plain.simulation.cash_flows = false;
  plain.simulation.sample_paths = 0;
  for (Trade& trade : plain.trades) trade.lattice.reset();
  return plain;
}

std::vector<bool> biased_trades(const Job& job) {
  Job alone = job;
  std::vector<bool> is_biased;
  for (const Trade& trade : job.trades) {
    alone.trades = {trade};
    is_biased.push_back(!is_exact(alone));
  }
  return is_biased;
}

Ladder::Ladder(const Job& job, int most_thinning, int fewest_steps, const Machine& machine)
    : job_(plain_job(job)),
      thinning_(thinning_of(job_, most_thinning, fewest_steps)),
      coarsest_(make_plan(on_scale(job_, {.thinning = thinning_}))),
      centring_(centring_of(job_, coarsest_, machine)) {
  const TimeGrid own = make_time_grid(job);
  const TimeGrid coarsest{coarsest_.times};
  const std::vector<bool> is_biased = biased_trades(job_);
  for (std::size_t i = 0; i < job_.trades.size(); ++i) {
    own_steps_.push_back(is_biased[i] ? typical_step(own, job_.trades[i].contract) : 0);
    coarsest_steps_.push_back(typical_step(coarsest, job_.trades[i].contract));
  }
}

int Ladder::own_grid() const { return std::countr_zero(static_cast<unsigned>(thinning_)); }

// Local volatility has by far the dearest tables, and keeps them among its constants.
double Ladder::cost_to_set_up(int grid) const {
  constexpr double kPerConstant = 2500;
  constexpr double kPerTableEntry = 200;
  const Kernel& kernel = coarsest_.kernel;
  const double on_coarsest = kPerConstant * static_cast<double>(kernel.constants.size()) +
                             kPerTableEntry * static_cast<double>(kernel.table.size());
  return rungs_.contains(grid) ? 0 : std::ldexp(on_coarsest, grid + 1);
}

void Ladder::prepare(int first_grid, int last_grid, int threads) {
  std::vector<int> missing;  // the largest first
  for (int grid = last_grid; grid >= std::max(first_grid, 1); --grid) {
    if (plans_.try_emplace(grid).second && grid < kMostGrids) missing.push_back(grid);
  }
  if (missing.empty()) return;
  for_each_task(missing.size(), threads, [&](std::size_t task) {
    const int grid = missing[task];
    std::optional<Plan> planned = plan_within_limits(on_scale(job_, {thinning_, 1 << grid}));
    // A step between two dates that are a hair apart is not cut.
    if (planned && planned->kernel.steps == steps(grid)) plans_.at(grid) = std::move(planned);
  });
}

const Plan* Ladder::plan(int grid) {
  if (grid == 0) return &coarsest_;
  prepare(grid, grid, 1);
  const std::optional<Plan>& known = plans_.at(grid);
  return known ? &*known : nullptr;
}

Level* Ladder::plain(int grid) {
  const Plan* planned = plan(grid);
  if (planned == nullptr) return nullptr;
  const Simulation& settings = job_.simulation;
  const Level::Setup setup{settings.precision, settings.seed, 2 * grid, planned->chunk_paths, centring_};
  return &plains_.try_emplace(grid, planned->kernel, setup).first->second;
}

Level* Ladder::rung(int grid) {
  if (const auto known = rungs_.find(grid); known != rungs_.end()) return &known->second;
  const Plan* coarse = plan(grid);
  const Plan* fine = plan(grid + 1);
  if (coarse == nullptr || fine == nullptr) return nullptr;
  Level::Setup setup{job_.simulation.precision, job_.simulation.seed, 2 * grid + 1, fine->chunk_paths, centring_};
  for (Centring& centring : setup.centring) centring.shift = 0;
  return &rungs_.try_emplace(grid, lower(couple(coarse->subject->program, fine->subject->program)), setup)
              .first->second;
}

std::optional<BiasFit> Ladder::own_bias(std::size_t trade, int parts) const {
  return bias_of_step(trade, own_steps_[trade] / parts);
}

std::optional<BiasFit> Ladder::bias_of_grid(std::size_t trade, int grid) const {
  return bias_of_step(trade, std::ldexp(coarsest_steps_[trade], -grid));
}

std::optional<BiasFit> Ladder::bias_of_step(std::size_t trade, double step) const {
  if (!measures(trade) || plains_.empty()) return std::nullopt;
  const int output = coarsest_.trades[trade].price;
  const Estimate& price = plains_.begin()->second.of(output);
  const double rounding = (job_.simulation.precision == Precision::single ? 1e-7 : 1e-13) * std::abs(price.mean);
  std::vector<Halving> halvings;
  for (const auto& [grid, level] : rungs_) {
    if (level.paths() == 0) continue;
    const Estimate& change = level.of(output);
    // Where few of the paths differ between the grids, the next one may differ by as much as the payoff varies.
    const bool is_sparse = change.std_dev == 0 || rests_on_few_samples(change, static_cast<u64>(level.paths()));
    const double error = std::hypot(change.std_error, is_sparse ? price.std_dev / level.paths() : 0, rounding);
    if (std::isfinite(error)) halvings.push_back({std::ldexp(coarsest_steps_[trade], -grid), {-change.mean, error}});
  }
  return halvings.empty() ? std::nullopt : std::optional(fit_bias(halvings, step));
}

std::vector<LevelEntry> Ladder::table(int first_grid, bool with_plain) const {
  std::vector<LevelEntry> rows;
  for (std::size_t trade = 0; trade < job_.trades.size(); ++trade) {
    const auto add = [&](const Level& level, int fine_steps, int coarse_steps) {
      const Estimate& part = level.of(coarsest_.trades[trade].price);
      rows.push_back({static_cast<i64>(trade), fine_steps, coarse_steps, static_cast<u64>(level.paths()), part.mean,
                      part.std_error, level.cost_per_path()});
    };
    if (with_plain) add(plains_.at(first_grid), steps(first_grid), 0);
    for (const auto& [grid, level] : rungs_) {
      if (grid >= first_grid && level.paths() > 0 && (with_plain || measures(trade)))
        add(level, steps(grid + 1), steps(grid));
    }
  }
  return rows;
}

std::optional<Plan> plan_within_limits(const Job& job) {
  try {
    return make_plan(job);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace pathfold
