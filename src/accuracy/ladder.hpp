// A job on a ladder of grids. Grid 0 is coarser than the job's own, and each next one halves every step.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "accuracy/bias_fit.hpp"
#include "accuracy/level.hpp"
#include "engine/plan.hpp"

namespace pathfold {

// The job with plain draws, and without the cash flows, stored paths and trees that a ladder does not need.
Job plain_job(const Job& job);

// For each trade, true if its price has a step bias. A binomial trade has none in this sense.
std::vector<bool> biased_trades(const Job& job);

// For a job that is known to be sound on another grid: empty if this grid takes it past a limit.
std::optional<Plan> plan_within_limits(const Job& job);

class Ladder {
 public:
  // Grid 0 has up to `most_thinning` times fewer steps than the job's own, but keeps `fewest_steps`.
  Ladder(const Job& job, int most_thinning, int fewest_steps, const Machine& machine);

  // The grid that is most like the job's own.
  int own_grid() const;
  int steps(int grid) const { return coarsest_.kernel.steps << grid; }
  const Plan& coarsest() const { return coarsest_; }
  double cost_per_path(int grid) const { return cost_of(coarsest_.kernel).for_steps(steps(grid)) + 1; }
  // Roughly the operations that would take as long as tabulating what this rung still needs.
  double cost_to_set_up(int grid) const;
  // True if the trade has a bias that the ladder can see.
  bool measures(std::size_t trade) const { return own_steps_[trade] > 0; }

  // Plans these grids side by side, which is quicker than asking for them one by one.
  void prepare(int first_grid, int last_grid, int threads);
  // These three are null past the limits of a job. The levels have the outputs on one grid, and those on the next
  // grid less those on this one.
  const Plan* plan(int grid);
  Level* plain(int grid);
  Level* rung(int grid);

  // Of the job's own grid with each step cut into `parts`, or of one of the ladder's. Empty if no rung has a figure.
  std::optional<BiasFit> own_bias(std::size_t trade, int parts) const;
  std::optional<BiasFit> bias_of_grid(std::size_t trade, int grid) const;

  // A row for each trade, of the plain level on `first_grid` if there is one and then of each rung from there on.
  std::vector<LevelEntry> table(int first_grid, bool with_plain) const;

 private:
  std::optional<BiasFit> bias_of_step(std::size_t trade, double step) const;

  Job job_;
  int thinning_;
  Plan coarsest_;
  std::vector<Centring> centring_;
  // By trade, the typical step until it ends; 0 for a trade that is not measured.
  std::vector<double> own_steps_;
  std::vector<double> coarsest_steps_;
  std::map<int, std::optional<Plan>> plans_;
  std::map<int, Level> plains_;
  std::map<int, Level> rungs_;
};

}  // namespace pathfold
