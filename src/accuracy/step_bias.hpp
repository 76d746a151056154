// Measures a run's step bias before it starts, and chooses how much finer its grid must be.
#pragma once

#include <optional>
#include <vector>

#include "accuracy/ladder.hpp"
#include "engine/results.hpp"

namespace pathfold {

// A bias of at most this many standard errors is well under them.
constexpr double kTolerableBias = 1.0 / 3;

// A run whose bias is to be measured: a fused job, or a book of which some rows stand for all.
struct BiasQuestion {
  const Simulation& settings;
  std::vector<LadderJob> jobs;  // the study chooses their coarsest grids
  KernelCost cost;              // of one path of the run, by the parts that each step is cut into
  Bundler bundler;
  // Every rank calls these two. The first prices the jobs' trades with other settings, and the second returns false
  // if that grid takes the run past a limit.
  std::function<std::optional<Results>(const Simulation&)> run_pilot;
  std::function<bool(int parts)> plan_refined;
};

struct BiasStudy {
  int parts = 1;                             // that each step is cut into
  std::vector<std::optional<BiasFit>> fits;  // by trade, on that grid; none where nothing was measured
  std::vector<LevelEntry> levels;
};

// Every rank calls these two, and gets the same grid. They keep the job's grid if it gives `steps_per_year`.
BiasStudy study_bias(BiasQuestion question, const Machine& machine);
// `refined` gets the plan if there is more than one part.
BiasStudy study_bias(const Job& job, const Plan& plan, const Machine& machine, std::optional<Plan>& refined);

Job refined_job(Job job, int parts);

// Far below the models' default steps, a bias follows no law and may even change its sign.
int fewest_lawful_steps(Job job);

}  // namespace pathfold
