// How a job with many trades is simulated: one kernel per structure, run over rows of data.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/lattice_trades.hpp"
#include "engine/plan.hpp"
#include "exec/rows.hpp"
#include "variance/tuning.hpp"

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
  bool has_one_draw = false;
  int own_steps = 0;        // of a run of its own, times its assets
  double typical_step = 0;  // on the grid that it runs on; 0 if it has no step bias
  // These three are only for a row that has one.
  double default_step = 0;  // see accuracy/expected_bias.hpp
  u64 kind = 0;
  int asset = -1;  // its first among the job's, if it has any
};

struct BookGreeks;

constexpr int kMostBookOutputs = 1 << 23;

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
  std::shared_ptr<const BookGreeks> greeks;  // null until `with_greeks` adds them
};

// What the pilots of single rows decided, by row. In each, the trade is number 0.
using RowTunings = std::map<std::size_t, Tuning>;

// True if the job is planned as a book. Up to this many trades, one fused kernel is quicker.
constexpr std::size_t kMostFusedTrades = 32;
bool is_book(const Job& job);

// Needs no GPU. Throws InputError as make_plan does. The plan does not depend on `threads`.
BookPlan plan_book(const Job& job, int threads, const RowTunings& tunings = {});

// Each program is a row, with its outputs after those of the last. All belong to one trade of no weight.
BookPlan plan_as_rows(std::span<const Program> programs, Precision precision, int threads);

// The largest first; equal ones are spread over the book.
void sort_by_position(const BookPlan& plan, std::span<std::size_t> rows);

}  // namespace pathfold
