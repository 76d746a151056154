#include "accuracy/ladder_part.hpp"

#include <bit>
#include <cmath>

#include "accuracy/coupling.hpp"
#include "accuracy/expected_bias.hpp"
#include "engine/simulate.hpp"
#include "engine/time_grid.hpp"
#include "engine/variance_plan.hpp"
#include "variance/draw_kinds.hpp"

namespace pathfold {
namespace {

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

}  // namespace

LadderPart::LadderPart(const LadderJob& setup)
    : job_(plain_job(setup.job)),
      shifting_(setup.shifting),
      search_(setup.search),
      thinning_(thinning_of(job_, setup.most_thinning, setup.fewest_steps)),
      coarsest_(make_plan(on_scale(job_, {.thinning = thinning_}))),
      run_steps_(setup.run_steps),
      default_steps_(default_steps_of(job_)) {
  if (!run_steps_.empty()) return;
  const TimeGrid own = make_time_grid(setup.job);
  const std::vector<bool> is_biased = biased_trades(job_);
  for (std::size_t i = 0; i < job_.trades.size(); ++i) {
    run_steps_.push_back(is_biased[i] ? typical_step(own, job_.trades[i].contract) : 0);
  }
}

int LadderPart::own_grid() const { return std::countr_zero(static_cast<unsigned>(thinning_)); }

u64 LadderPart::kind(std::size_t trade) const { return kind_of(job_, job_.trades[trade]); }

double LadderPart::step_on(int grid, std::size_t trade) const {
  return std::ldexp(typical_step({coarsest_.times}, job_.trades[trade].contract), -grid);
}

Tuning LadderPart::find_shifts(int threads) const {
  Tuning shifts;
  if (shifting_) pathfold::find_shifts(*coarsest_.subject, *shifting_, search_, job_.simulation.seed, threads, shifts);
  return shifts;
}

void LadderPart::take_shifts(Tuning shifts) {
  shifts_ = std::move(shifts);
  if (std::optional<Plan> tuned = tuned_plan(job_, coarsest_, shifts_)) coarsest_ = *std::move(tuned);
}

std::vector<Centring> LadderPart::find_centring() const { return pilot_centring(job_, coarsest_); }

double LadderPart::paths_needed(std::size_t trade) const {
  return shifts_.paths_needed.empty() ? 0 : shifts_.paths_needed[trade];
}

double LadderPart::tail_factor(std::size_t trade) const {
  const auto place =
      std::ranges::find(shifts_.shifted_trades, static_cast<int>(trade)) - shifts_.shifted_trades.begin();
  if (place == std::ssize(shifts_.shifted_trades)) return 1;
  return pathfold::tail_factor(shifts_.shifted_sizes[place], magnitude_of(job_, job_.trades[trade]));
}

void LadderPart::plan(int grid) {
  if (grid >= kMostGrids) return;
  std::optional<Plan> made = plan_within_limits(on_scale(job_, {thinning_, 1 << grid}));
  // A step between two dates that are a hair apart is not cut.
  if (!made || made->kernel.steps != coarsest_.kernel.steps << grid) return;
  const auto normals = [](const Plan& of) { return NormalFactors(of.subject->program).count; };
  if (shifts_.shifted_trades.empty() || normals(*made) == normals(coarsest_)) plans_.at(grid) = std::move(made);
}

const Plan* LadderPart::planned(int grid) const {
  if (grid == 0) return &coarsest_;
  const std::optional<Plan>& known = plans_.at(grid);
  return known ? &*known : nullptr;
}

Program LadderPart::plain(int grid) const { return shifted(*planned(grid)->subject, grid, 1); }

Program LadderPart::coupled(int grid) const {
  Subject subject = *planned(grid)->subject;
  subject.program = couple(subject.program, planned(grid + 1)->subject->program);
  return shifted(std::move(subject), grid, 2);
}

// A coupled step draws the normals of its first half, then those of its second, and then any that only it needs.
Program LadderPart::shifted(Subject subject, int grid, int halves) const {
  if (shifts_.shifted_trades.empty()) return std::move(subject.program);
  Tuning tuning = shifts_;
  for (int& knot : tuning.shift_knots) knot <<= grid;
  if (halves > 1) std::ranges::fill(tuning.shifted_levels, 0);
  const std::size_t factors = NormalFactors(coarsest_.subject->program).count;
  const std::size_t drawn = NormalFactors(subject.program).count;
  tuning.shift_drifts.assign(shifts_.shift_drifts.size() / factors * drawn, 0);
  for (std::size_t i = 0; i < shifts_.shift_drifts.size(); ++i) {
    for (int half = 0; half < halves; ++half) {
      tuning.shift_drifts[i / factors * drawn + half * factors + i % factors] =
          shifts_.shift_drifts[i] / std::sqrt(halves);
    }
  }
  return with_shifts(subject, tuning);
}

}  // namespace pathfold
