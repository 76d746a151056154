#include "book/book_bias.hpp"

#include <algorithm>
#include <cmath>

#include "book/row_sums.hpp"
#include "book/row_tuning.hpp"
#include "book/simulate_book.hpp"
#include "book/solo_job.hpp"
#include "engine/time_grid.hpp"

namespace pathfold {
namespace {

// What getting the rows onto the lowest rung may cost, in operations.
constexpr double kShareForRows = 0.02;
constexpr double kLeastForRows = 100 * kUnnoticedOperations;
constexpr double kCostToPlanARow = 2e6;
constexpr double kLeastRungPathsOfARow = 2000;  // counting its three grids
constexpr std::size_t kMostStudiedRows = 4096;
// Rows with larger tables are fused, so that they share them.
constexpr std::size_t kMostConstantsOfALoneRow = 4096;

// The rows that stand on a ladder, job by job.
class RowSample {
 public:
  RowSample(const Job& job, const BookPlan& plan, std::span<const std::size_t> tuned)
      : solo_(job), plan_(plan), tuned_(tuned) {
    std::vector<std::size_t> biased;
    for (std::size_t row = 0; row < plan.trades.size(); ++row) {
      if (plan.trades[row].typical_step > 0) biased.push_back(row);
    }
    sort_by_position(plan, biased);
    biased.resize(std::min(biased.size(), kMostStudiedRows));
    double left =
        std::max(kLeastForRows, kShareForRows * static_cast<double>(job.simulation.paths) * plan.cost_per_path);
    for (auto row = biased.begin(); row != biased.end() && left > 0; ++row) left -= add(*row);
  }

  std::vector<LadderJob> jobs;
  std::vector<std::vector<std::size_t>> rows;

 private:
  // Of the first row with these models, on a coarse grid.
  struct Weight {
    double per_step = 0;
    double to_tabulate = 0;
    bool has_large_tables = false;
  };

  // Returns what that costs.
  double add(std::size_t row) {
    const Job alone = job_without_greeks(solo_.of(row));
    const int steps = fewest_lawful_steps(alone);
    const Weight& weight = weight_of(alone);
    const bool is_tuned = std::ranges::binary_search(tuned_, row);
    const std::optional<Shifting> shifting =
        is_tuned ? std::optional(alone.simulation.variance.shifting) : std::nullopt;
    const bool is_fused = weight.has_large_tables && !solo_.shared_assets().empty() && !is_tuned &&
                          alone.trades[0].contract.exercise.parties.empty();
    const double cost =
        kCostToPlanARow + kLeastRungPathsOfARow * weight.per_step * std::min(steps, plan_.trades[row].own_steps);
    const auto open = is_fused ? open_jobs_.find(solo_.shared_assets()) : open_jobs_.end();
    if (open != open_jobs_.end() && rows[open->second].size() < kMostFusedTrades) {
      LadderJob& job = jobs[open->second];
      job.job.trades.push_back(alone.trades[0]);
      job.run_steps.push_back(plan_.trades[row].typical_step);
      rows[open->second].push_back(row);
      return cost;
    }
    if (is_fused) open_jobs_[solo_.shared_assets()] = jobs.size();
    jobs.push_back({.job = alone, .shifting = shifting, .run_steps = {plan_.trades[row].typical_step}});
    rows.push_back({row});
    return cost + 3 * weight.to_tabulate;
  }

  const Weight& weight_of(const Job& alone) {
    std::string families;
    for (const Asset& asset : alone.assets) families += asset.model->family() + '\n';
    const auto [known, is_new] = weights_.try_emplace(families);
    if (!is_new) return known->second;
    Job coarse = plain_job(alone);
    coarse.simulation.step_scale.thinning = 8;
    const Kernel kernel = make_plan(coarse).kernel;
    return known->second = {cost_per_path(kernel) / std::max(kernel.steps, 1), cost_to_tabulate(kernel),
                            kernel.constants.size() > kMostConstantsOfALoneRow};
  }

  SoloJob solo_;
  const BookPlan& plan_;
  std::span<const std::size_t> tuned_;
  std::map<std::string, Weight> weights_;
  std::map<std::vector<int>, std::size_t> open_jobs_;  // by their assets
};

// A row that only reads a shared market's dates costs the same on a finer grid.
KernelCost cost_by_parts(const BookPlan& plan) {
  KernelCost cost{.once = plan.cost_per_path};
  for (const RowSet& set : plan.program.sets) {
    if (std::ranges::count(set.kernel.step, Op::normal, &Node::op) == 0) continue;
    const double per_step = cost_of(set.kernel).per_step;
    for (const Row& row : set.rows) cost.per_step += per_step * row.steps;
  }
  cost.once -= cost.per_step;
  return cost;
}

std::optional<Results> run_row_pilot(const Job& job, const Machine& machine) {
  const int threads = machine.cpu().device().threads;
  const BookPlan plan = plan_book(job, threads);
  const RowTunings tunings = tune_rows(job, plan.trades, rows_to_tune(job, plan, machine), machine);
  return simulate_book(job, plan_book(job, threads, tunings), machine.backend(), machine.ranks());
}

}  // namespace

std::optional<Offset> BookBiases::of(std::size_t row, double step) const {
  const auto i = static_cast<std::size_t>(std::ranges::find(rows, row) - rows.begin());
  if (i >= study.fits.size() || !study.fits[i]) return std::nullopt;
  const double factor = std::pow(step / steps[i], study.fits[i]->order);
  Offset bias = study.fits[i]->bias;
  bias.value *= factor;
  bias.error *= factor;
  return bias;
}

std::vector<std::optional<Offset>> BookBiases::by_row(const BookPlan& ran) const {
  std::vector<std::optional<Offset>> biases(rows.empty() ? 0 : ran.trades.size());
  for (const std::size_t row : rows) biases[row] = of(row, ran.trades[row].typical_step);
  return biases;
}

BookBiases study_book_bias(const Job& job, const BookPlan& plan, std::span<const std::size_t> tuned,
                           const Machine& machine) {
  if (plan.exact) return {};
  RowSample sample(job, plan, tuned);
  if (sample.jobs.empty()) return {};
  BookBiases found;
  for (const std::vector<std::size_t>& rows : sample.rows)
    found.rows.insert(found.rows.end(), rows.begin(), rows.end());

  const int threads = machine.cpu().device().threads;
  const auto bundle = [&](std::span<const Program> programs) {
    return bundle_as_rows(programs, job.simulation.precision, threads);
  };
  const auto run_pilot = [&](const Simulation& settings) {
    Job pilot = job_of_rows(job, found.rows);
    pilot.simulation = settings;
    return run_row_pilot(pilot, machine);
  };
  const auto plan_refined = [&](int parts) {
    try {
      found.plan = plan_book(refined_job(job, parts), threads);
    } catch (const InputError&) {
      return false;
    }
    return true;
  };
  found.study = study_bias(
      {job.simulation, std::move(sample.jobs), cost_by_parts(plan), bundle, run_pilot, plan_refined}, machine);
  for (const std::size_t row : found.rows) found.steps.push_back(plan.trades[row].typical_step / found.study.parts);
  for (LevelEntry& level : found.study.levels) level.trade = static_cast<i64>(found.rows[level.trade]);
  return found;
}

}  // namespace pathfold
