// One job on a ladder of grids: its plans, and its programs on one grid or coupled on two.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "accuracy/job_variants.hpp"
#include "core/statistics.hpp"
#include "variance/shifts.hpp"

namespace pathfold {

struct LadderJob {
  Job job;
  // Grid 0 has up to `most_thinning` times fewer steps than the job's own, but keeps `fewest_steps`.
  int most_thinning = 1;
  int fewest_steps = 1;
  std::optional<Shifting> shifting;  // absent: the tails are not even probed
  std::vector<double> run_steps;     // by trade, its typical step in the run; empty if that has the job's own grid
  Search search = Search::thorough;
};

class LadderPart {
 public:
  explicit LadderPart(const LadderJob& setup);

  int own_grid() const;
  const Plan& coarsest() const { return coarsest_; }
  // The typical step until the trade ends; 0 in the run for a trade that has no bias.
  double step_in_run(std::size_t trade) const { return run_steps_[trade]; }
  double default_step(std::size_t trade) const { return default_steps_[trade]; }
  u64 kind(std::size_t trade) const;
  double step_on(int grid, std::size_t trade) const;

  // The root finds these two on grid 0, in this order, and every rank takes the shifts in between.
  Tuning find_shifts(int threads) const;
  void take_shifts(Tuning shifts);
  std::vector<Centring> find_centring() const;
  // Null unless they were searched for on the job's own grid.
  const Tuning* own_shifts() const { return shifting_ && thinning_ == 1 ? &shifts_ : nullptr; }
  // With fewer paths, a level has not reached the tails that carry the trade's price.
  double paths_needed(std::size_t trade) const;
  double tail_factor(std::size_t trade) const;

  // Makes room for a grid, and returns false if there was some. Threads may then plan different grids at once.
  bool reserve(int grid) { return grid > 0 && plans_.try_emplace(grid).second; }
  void plan(int grid);
  // Null past the limits of a job.
  const Plan* planned(int grid) const;

  Program plain(int grid) const;
  // The outputs on the next grid less those on this one.
  Program coupled(int grid) const;

 private:
  Program shifted(Subject subject, int grid, int halves) const;

  Job job_;
  std::optional<Shifting> shifting_;
  Search search_;
  int thinning_;
  Plan coarsest_;
  Tuning shifts_;
  std::vector<double> run_steps_;
  std::vector<double> default_steps_;
  std::map<int, std::optional<Plan>> plans_;
};

}  // namespace pathfold
