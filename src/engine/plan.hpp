// How a job is simulated: its time grid, its kernel, and what each output of the kernel means.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/greek_label.hpp"
#include "engine/job.hpp"
#include "program/kernel.hpp"

namespace pathfold {

struct Derivation;
struct Subject;

struct PlannedFlow {
  double fixing_time = 0;
  double payment_time = 0;
  int output = 0;  // its present value
  double discount_factor = 1;
};

struct PlannedGreek {
  std::string name;
  GreekLabel label;
  std::string method;
  int output = 0;
  double scale = 1;           // turns the output into the derivative
  bool is_projected = false;  // see Projection
  double one_path = 0;        // about what a path adds where it adds anything, if most paths may add nothing
  double crossing = 0;        // about what a path adds that crosses a jump of 1 in the payoff; 0 if it has no jump
};

struct PlannedTrade {
  int price = 0;  // an output
  std::vector<std::pair<std::string, int>> reports;
  std::vector<PlannedFlow> flows;
  std::vector<PlannedGreek> greeks;
  std::vector<int> objectives;  // outputs that an adjoint sweep differentiates
};

struct Plan {
  std::vector<double> times;  // the grid, from 0; one more than the steps
  bool exact = true;          // false if the result has a step bias
  std::vector<int> assets;    // those that some trade needs
  int factors = 0;            // draws per step
  Kernel kernel;
  std::optional<Kernel> spots;  // for sample paths: its outputs are [asset][time]
  u64 chunk_paths = 0;
  std::vector<PlannedTrade> trades;
  std::optional<int> portfolio;                           // an output; absent for one trade, whose price scales to it
  std::vector<std::pair<std::string, int>> netting_sets;  // each with its output
  std::vector<double> magnitudes;                         // a rough size of each output
  std::shared_ptr<const Subject> subject;                 // for the pilot runs
  std::vector<PlannedGreek> portfolio_greeks;             // none for one trade, as with `portfolio`
  std::shared_ptr<const Derivation> derivation;           // null without Greeks
  // Null without Greeks. Whatever shapes the price is chosen from this plan, so asking for Greeks does not move it.
  std::shared_ptr<const Plan> without_greeks;

  const Plan& for_prices() const { return without_greeks ? *without_greeks : *this; }
};

// A rough size of the trade's price.
double magnitude_of(const Job& job, const Trade& trade);

Job job_without_greeks(Job job);

// Needs no GPU. Throws InputError for what only shows here: missing fixings, or a job past a size limit.
Plan make_plan(const Job& job);
// Its first half, which gives the subject and the outputs but no kernel.
Plan trace_plan(const Job& job);

}  // namespace pathfold
