// Jobs on a ladder of grids. Grid 0 is coarser than a job's own, and each next one halves every step.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "accuracy/bias_fit.hpp"
#include "accuracy/ladder_part.hpp"
#include "accuracy/level.hpp"

namespace pathfold {

// Makes one level of the programs of many jobs, with their outputs one after another. Null if they are too large.
using Bundler = std::function<std::unique_ptr<LevelCode>(std::span<const Program>)>;

// The trades of all jobs are numbered through. The jobs have one seed and precision.
class Ladder {
 public:
  // Without a bundler there is one job.
  Ladder(std::span<const LadderJob> jobs, Bundler bundler, const Machine& machine);
  Ladder(const Job& job, int most_thinning, int fewest_steps, const Machine& machine);

  std::size_t trades() const { return seats_.size(); }
  // The grid that is most like the jobs' own.
  int own_grid() const;
  // Of the first job.
  const Plan& coarsest() const { return parts_[0]->coarsest(); }
  const Tuning* own_shifts(std::size_t job) const { return parts_[job]->own_shifts(); }
  double cost_per_path(int grid) const;
  // Roughly the operations that would take as long as tabulating what this rung still needs.
  double cost_to_set_up(int grid) const;
  // True if the trade has a bias that the ladder can see.
  bool measures(std::size_t trade) const { return seats_[trade].step_in_run > 0; }
  u64 kind(std::size_t trade) const { return seats_[trade].kind; }
  double tail_factor(std::size_t trade) const { return seats_[trade].tail_factor; }
  // A rung with fewer paths gives no figure for the trade.
  double paths_needed(std::size_t trade) const { return seats_[trade].paths_needed; }
  // The largest of the trades' steps in the run, each over its default.
  double coarseness() const;

  // Plans these grids side by side, which is quicker than asking for them one by one.
  void prepare(int first_grid, int last_grid);
  // These three are null past the limits of a job. The plan is the first job's. The levels have the outputs on one
  // grid, and those on the next grid less those on this one.
  const Plan* plan(int grid);
  Level* plain(int grid);
  Level* rung(int grid);

  // On the coarsest plain level.
  const Estimate& price(std::size_t trade) const { return plains_.begin()->second.of(seats_[trade].output); }
  // Of the run's grid with each step cut into `parts`, or of one of the ladder's. Empty if no rung has a figure.
  // What is expected of it is the usual bias.
  std::optional<BiasFit> own_bias(std::size_t trade, int parts) const;
  std::optional<BiasFit> bias_of_grid(std::size_t trade, int grid) const;

  // A row for each trade, of the plain level on `first_grid` if there is one and then of each rung from there on.
  std::vector<LevelEntry> table(int first_grid, bool with_plain) const;

 private:
  struct Seat {
    int output = 0;  // of its price
    int coarsest_steps = 0;
    double coarsest_step = 0;
    double step_in_run = 0;
    double default_step = 0;
    double paths_needed = 0;
    double tail_factor = 1;
    u64 kind = 0;
  };

  void run_pilots(const Machine& machine);
  double numbers_on(int grid) const;
  Level* level(std::map<int, Level>& levels, int grid, bool is_coupled);
  std::optional<BiasFit> bias_of_step(std::size_t trade, double step) const;

  Simulation settings_;
  Bundler bundler_;
  int threads_;
  std::vector<std::unique_ptr<LadderPart>> parts_;
  std::vector<Seat> seats_;
  std::vector<Centring> centring_;
  std::map<int, Level> plains_;
  std::map<int, Level> rungs_;
};

}  // namespace pathfold
