// Measures a run's step bias, and chooses how much finer its grid must be.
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
  Simulation settings;
  std::vector<LadderJob> jobs;  // the study chooses their coarsest grids
  KernelCost cost;              // of one path of the run, by the parts that each step is cut into
  Bundler bundler;
  // Every rank calls these two. The first prices the jobs' trades with other settings, and the second returns false
  // if that grid takes the run past a limit.
  std::function<std::optional<Results>(const Simulation&)> run_pilot;
  std::function<bool(int parts)> plan_refined;
};

// Empty for a job that has no bias, or whose few paths are too long for a study. `refined` gets the plan of a finer
// grid.
std::optional<BiasQuestion> question_of(const Job& job, const Plan& plan, const Machine& machine,
                                        std::optional<Plan>& refined);

// Every rank calls all of it, and gets the same.
class BiasStudy {
 public:
  // Takes a first look on the CPU, and has a GPU start to compile the kernels of the next.
  BiasStudy(BiasQuestion question, const Machine& machine);

  // Returns the parts that each step is to be cut into: 1 if the job gives `steps_per_year`.
  int choose_grid();
  // After the run. The root passes its standard errors by trade, or none if it is not finished.
  void finish(const std::vector<double>& std_errors);

  // By trade, on the chosen grid; none where nothing was measured.
  std::vector<std::optional<BiasFit>> fits() const;
  std::vector<LevelEntry> levels() const { return ladder_.table(0, false); }
  // As LadderPart's, by job.
  const Tuning* own_shifts(std::size_t job) const { return ladder_.own_shifts(job); }
  // What its pilot waited for the run's own kernel, which is no cost of the study.
  double compile_seconds() const { return compile_seconds_; }

 private:
  // What the requested run will be like.
  struct Forecast {
    double paths = 0;
    std::vector<double> std_errors;  // by trade
  };
  struct Stint {
    int grid = 0;
    double paths = 0;
  };

  double rows() const;
  std::vector<Stint> prepare(double operations);
  void prepare_for_refinement(double operations);
  void climb(double operations);
  void sharpen(const std::vector<double>& std_errors);
  double share_of_run(const Forecast& forecast) const;
  double operations_to_resolve(const std::vector<double>& std_errors) const;
  double least_significance(std::span<const std::optional<BiasFit>> fits) const;
  bool sees_bias() const;
  Forecast forecast_from(std::span<const Estimate> prices, double done, double rate) const;
  Forecast plain_forecast();
  Forecast pilot_forecast();
  int parts_needed(const Forecast& forecast) const;

  BiasQuestion question_;
  const Machine& machine_;
  Ladder ladder_;
  bool has_rungs_ = false;
  int parts_ = 1;
  double spent_ = 0;      // operations
  double after_run_ = 0;  // those that are put off
  double compile_seconds_ = 0;
};

// For `finish`.
std::vector<double> final_std_errors(const std::optional<Results>& results);

}  // namespace pathfold
