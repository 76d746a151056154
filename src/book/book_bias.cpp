#include "book/book_bias.hpp"

#include <algorithm>
#include <cmath>

#include "book/row_sample.hpp"
#include "book/row_sums.hpp"
#include "book/row_tuning.hpp"
#include "book/simulate_book.hpp"
#include "book/solo_job.hpp"

namespace pathfold {
namespace {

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

BookBiases::BookBiases(const Job& job, const BookPlan& plan, std::span<const std::size_t> tuned,
                       const Machine& machine) {
  if (plan.exact) return;
  RowSample sample = sample_rows(job, plan, tuned);
  if (sample.jobs.empty()) return;
  for (const std::vector<std::size_t>& rows : sample.rows) {
    rows_.insert(rows_.end(), rows.begin(), rows.end());
    first_rows_.push_back(rows[0]);
  }
  for (const std::size_t row : rows_) steps_.push_back(plan.trades[row].typical_step);

  const int threads = machine.cpu().device().threads;
  const auto bundle = [&job, threads](std::span<const Program> programs) {
    return bundle_as_rows(programs, job.simulation.precision, threads);
  };
  const auto run_pilot = [this, &job, &machine](const Simulation& settings) {
    Job pilot = job_of_rows(job, rows_);
    pilot.simulation = settings;
    return run_row_pilot(pilot, machine);
  };
  const auto plan_refined = [this, &job, threads](int parts) {
    try {
      refined_ = plan_book(refined_job(job, parts), threads);
    } catch (const InputError&) {
      return false;
    }
    return true;
  };
  study_.emplace(
      BiasQuestion{job.simulation, std::move(sample.jobs), cost_by_parts(plan), bundle, run_pilot, plan_refined},
      machine);
}

int BookBiases::choose_grid() {
  if (study_) parts_ = study_->choose_grid();
  return parts_;
}

RowTunings BookBiases::shifts() const {
  RowTunings found;
  for (std::size_t job = 0; job < first_rows_.size() && parts_ == 1; ++job) {
    if (const Tuning* tuning = study_->own_shifts(job)) found[first_rows_[job]] = *tuning;
  }
  return found;
}

void BookBiases::finish(const std::vector<double>& std_errors) {
  std::vector<double> studied;
  for (std::size_t i = 0; i < rows_.size() && !std_errors.empty(); ++i) studied.push_back(std_errors[rows_[i]]);
  if (study_) study_->finish(studied);
}

std::vector<std::optional<Offset>> BookBiases::at_steps(std::span<const double> steps) const {
  std::vector<std::optional<Offset>> biases(steps.size());
  if (!study_) return biases;
  const std::vector<std::optional<BiasFit>> fits = study_->fits();
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (fits[i]) biases[rows_[i]] = fits[i]->bias.times(std::pow(steps[rows_[i]] * parts_ / steps_[i], fits[i]->order));
  }
  return biases;
}

std::vector<LevelEntry> BookBiases::levels() const {
  std::vector<LevelEntry> levels = study_ ? study_->levels() : std::vector<LevelEntry>();
  for (LevelEntry& level : levels) level.trade = static_cast<i64>(rows_[level.trade]);
  return levels;
}

}  // namespace pathfold
