// How a job is simulated: its time grid, its kernel, and what each output of the kernel means.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/job.hpp"
#include "program/kernel.hpp"

namespace pathfold {

struct Subject;

struct PlannedFlow {
  double fixing_time = 0;
  double payment_time = 0;
  int output = 0;  // its present value
  double discount_factor = 1;
};

struct PlannedGreek {
  std::string name;
  int output = 0;    // a difference of prices
  double scale = 1;  // turns it into the derivative
};

struct PlannedTrade {
  int price = 0;  // an output
  std::vector<std::pair<std::string, int>> reports;
  std::vector<PlannedFlow> flows;
  std::vector<PlannedGreek> greeks;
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
  // Null without Greeks. Whatever shapes the price is chosen from this plan, so asking for Greeks does not move it.
  std::shared_ptr<const Plan> without_greeks;

  const Plan& for_prices() const { return without_greeks ? *without_greeks : *this; }
};

// A rough size of the trade's price.
double magnitude_of(const Job& job, const Trade& trade);

Job job_without_greeks(Job job);

// Needs no GPU. Throws InputError for what only shows here: missing fixings, or a job past a size limit.
Plan make_plan(const Job& job);

}  // namespace pathfold
