// How a job with many trades is simulated: one kernel per structure, run over rows of data.
#pragma once

#include <string>
#include <vector>

#include "engine/lattice_trades.hpp"
#include "engine/plan.hpp"
#include "exec/rows.hpp"

namespace pathfold {

struct BookTrade {
  std::string id;
  std::string type;
  double quantity = 1;
  int total = 0;  // 1 + the index of its netting set; 0 for none
  double magnitude = 1;
  bool is_random = false;  // its value depends on the path
  int first_output = -1;   // none for a trade on a lattice
  PlannedTrade outputs;    // counted from that one
  int market = -1;         // the shared market that it reads, if any
  bool has_own_market = false;
};

struct BookPlan {
  RowProgram program;
  std::vector<BookTrade> trades;
  std::vector<std::string> netting_sets;
  std::vector<std::size_t> lattice_trades;
  std::vector<LatticeTask> lattice_tasks;  // of those
  std::vector<double> times;               // the grid with the most steps
  bool exact = true;
  std::vector<std::size_t> untrained;  // trades whose exercise policy is still all zeros
  int shared_markets = 0;
  int shared_loops = 0;
  double cost_per_path = 0;
};

// True if the job is planned as a book. Up to this many trades, one fused kernel is quicker.
constexpr std::size_t kMostFusedTrades = 32;
bool is_book(const Job& job);

// Needs no GPU. Throws InputError as make_plan does. The plan does not depend on `threads`.
BookPlan plan_book(const Job& job, int threads);

}  // namespace pathfold
