#include "accuracy/ladder.hpp"

#include <algorithm>
#include <cmath>

#include "accuracy/expected_bias.hpp"
#include "core/threads.hpp"
#include "engine/variance_plan.hpp"
#include "variance/common_shape.hpp"
#include "variance/stopping.hpp"

namespace pathfold {
namespace {

// In the tables of one grid of all bundled jobs.
constexpr double kMostBundledNumbers = 1 << 24;

}  // namespace

Ladder::Ladder(std::span<const LadderJob> jobs, Bundler bundler, const Machine& machine)
    : settings_(jobs[0].job.simulation),
      bundler_(std::move(bundler)),
      threads_(machine.cpu().device().threads),
      parts_(jobs.size()) {
  for_each_task(jobs.size(), threads_, [&](std::size_t i) { parts_[i] = std::make_unique<LadderPart>(jobs[i]); });
  run_pilots(machine);
  int first_output = 0;
  for (const auto& part : parts_) {
    const Plan& plan = part->coarsest();
    for (std::size_t i = 0; i < plan.trades.size(); ++i) {
      seats_.push_back({first_output + plan.trades[i].price, plan.kernel.steps, part->step_on(0, i),
                        part->step_in_run(i), part->default_step(i), part->paths_needed(i), part->tail_factor(i),
                        part->kind(i)});
    }
    first_output += plan.kernel.outputs;
  }
}

Ladder::Ladder(const Job& job, int most_thinning, int fewest_steps, const Machine& machine)
    : Ladder(std::array{LadderJob{job, most_thinning, fewest_steps}}, {}, machine) {}

void Ladder::run_pilots(const Machine& machine) {
  const std::size_t on_root = machine.ranks().is_root() ? parts_.size() : 0;
  std::vector<Tuning> shifts(parts_.size());
  for_each_task(on_root, threads_, [&](std::size_t i) {
    const LadderPart& part = *parts_[i];
    shifts[i] = bundler_ ? in_common_shape(part.find_shifts(threads_among_many(part.coarsest().kernel.steps, threads_)))
                         : part.find_shifts(threads_);
  });
  share_tunings(shifts, machine.ranks());
  std::vector<std::vector<Centring>> centrings(parts_.size());
  for_each_task(parts_.size(), threads_, [&](std::size_t i) {
    parts_[i]->take_shifts(std::move(shifts[i]));
    if (i < on_root) centrings[i] = parts_[i]->find_centring();
  });
  for (const std::vector<Centring>& of_part : centrings)
    centring_.insert(centring_.end(), of_part.begin(), of_part.end());
  centring_ = machine.agreed(centring_);
}

int Ladder::own_grid() const {
  int grid = 0;
  for (const auto& part : parts_) grid = std::max(grid, part->own_grid());
  return grid;
}

double Ladder::coarseness() const {
  double most = 0;
  for (const Seat& seat : seats_)
    most = std::max(most, seat.step_in_run > 0 ? seat.step_in_run / seat.default_step : 0);
  return most;
}

double Ladder::cost_per_path(int grid) const {
  double cost = 0;
  for (const auto& part : parts_) {
    const Kernel& kernel = part->coarsest().kernel;
    cost += cost_of(kernel).for_steps(kernel.steps << grid) + 1;
  }
  return cost;
}

double Ladder::cost_to_set_up(int grid) const {
  double on_coarsest = 0;
  for (const auto& part : parts_) on_coarsest += cost_to_tabulate(part->coarsest().kernel);
  return rungs_.contains(grid) ? 0 : std::ldexp(on_coarsest, grid + 1);
}

double Ladder::numbers_on(int grid) const {
  std::size_t numbers = 0;
  for (const auto& part : parts_)
    numbers += part->coarsest().kernel.constants.size() + part->coarsest().kernel.table.size();
  return std::ldexp(static_cast<double>(numbers), grid);
}

void Ladder::prepare(int first_grid, int last_grid) {
  std::vector<std::pair<LadderPart*, int>> missing;  // the largest first
  for (int grid = last_grid; grid >= first_grid; --grid) {
    const bool fits = !bundler_ || numbers_on(grid) <= kMostBundledNumbers;
    for (const auto& part : parts_) {
      if (part->reserve(grid) && fits) missing.emplace_back(part.get(), grid);
    }
  }
  for_each_task(missing.size(), threads_, [&](std::size_t i) { missing[i].first->plan(missing[i].second); });
}

const Plan* Ladder::plan(int grid) {
  prepare(grid, grid);
  const bool is_whole = std::ranges::all_of(parts_, [&](const auto& part) { return part->planned(grid) != nullptr; });
  return is_whole ? parts_[0]->planned(grid) : nullptr;
}

Level* Ladder::plain(int grid) { return level(plains_, grid, false); }

Level* Ladder::rung(int grid) { return level(rungs_, grid, true); }

Level* Ladder::level(std::map<int, Level>& levels, int grid, bool is_coupled) {
  if (const auto known = levels.find(grid); known != levels.end()) return &known->second;
  const Plan* finest = plan(grid + static_cast<int>(is_coupled));
  if (finest == nullptr || plan(grid) == nullptr) return nullptr;
  std::vector<Program> programs(parts_.size());
  for_each_task(parts_.size(), threads_,
                [&](std::size_t i) { programs[i] = is_coupled ? parts_[i]->coupled(grid) : parts_[i]->plain(grid); });
  std::unique_ptr<LevelCode> code =
      bundler_ ? bundler_(programs) : code_of_kernel(lower(programs[0]), finest->chunk_paths);
  if (!code) return nullptr;
  Level::Setup setup{settings_.precision, settings_.seed, 2 * grid + static_cast<int>(is_coupled), code->chunk_paths(),
                     centring_};
  for (Centring& centring : setup.centring) centring.shift = is_coupled ? 0 : centring.shift;
  return &levels.try_emplace(grid, std::move(code), std::move(setup)).first->second;
}

std::optional<BiasFit> Ladder::own_bias(std::size_t trade, int parts) const {
  return bias_of_step(trade, seats_[trade].step_in_run / parts);
}

std::optional<BiasFit> Ladder::bias_of_grid(std::size_t trade, int grid) const {
  return bias_of_step(trade, std::ldexp(seats_[trade].coarsest_step, -grid));
}

std::optional<BiasFit> Ladder::bias_of_step(std::size_t trade, double step) const {
  if (!measures(trade) || plains_.empty()) return std::nullopt;
  const Seat& seat = seats_[trade];
  const Estimate& plain = price(trade);
  const double rounding = (settings_.precision == Precision::single ? 1e-7 : 1e-13) * std::abs(plain.mean);
  std::vector<Halving> halvings;
  for (const auto& [grid, level] : rungs_) {
    if (level.paths() == 0 || level.paths() < seat.paths_needed) continue;
    const Estimate& change = level.of(seat.output);
    // Where few of the paths differ between the grids, the next one may differ by as much as the payoff varies.
    const bool is_sparse = change.std_dev == 0 || rests_on_few_samples(change, static_cast<u64>(level.paths()));
    const double error = std::hypot(change.std_error, is_sparse ? plain.std_dev / level.paths() : 0, rounding);
    if (std::isfinite(error)) halvings.push_back({std::ldexp(seat.coarsest_step, -grid), {-change.mean, error}});
  }
  if (halvings.empty()) return std::nullopt;
  BiasFit fit = fit_bias(halvings, step);
  fit.bias.expected = usual_bias(step / seat.default_step) * plain.std_dev;
  return fit;
}

std::vector<LevelEntry> Ladder::table(int first_grid, bool with_plain) const {
  std::vector<LevelEntry> rows;
  for (std::size_t trade = 0; trade < trades(); ++trade) {
    const auto steps = [&](int grid) { return seats_[trade].coarsest_steps << grid; };
    const auto add = [&](const Level& level, int fine_steps, int coarse_steps) {
      const Estimate& part = level.of(seats_[trade].output);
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

}  // namespace pathfold
