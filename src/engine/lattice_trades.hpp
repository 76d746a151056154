// A job's binomial trades: their tasks, and their place in the results.
#pragma once

#include <optional>
#include <vector>

#include "engine/job.hpp"
#include "engine/results.hpp"
#include "lattice/pricing.hpp"

namespace pathfold {

const Asset& lattice_asset_of(const Job& job, const Trade& trade);
// For a trade with `lattice` terms, on its own market if it has one. Throws InputError for what the lattice refuses.
LatticeTask lattice_task_of(const Job& job, const Trade& trade);
// The job's precision, or double if it asks for Greeks.
Precision lattice_precision(const Job& job);
// These two throw RunError, naming the trade, if a figure is not finite. The result has no Greeks yet.
Estimate lattice_figure(double figure, const std::string& id);
TradeResult lattice_result_of(const Trade& trade, const LatticeValue& value);
Estimate certain(double value);
// Adds an amount with no sampling error to a total.
void add_certain(Estimate& total, double amount);

// The rest is about `job.trades`, not the rows of a book.

// In their order. Throws one InputError with the problems of all.
std::vector<LatticeTask> lattice_tasks_of(const Job& job);
// True if the job needs no paths.
bool is_lattice_only(const Job& job);

class LatticeTrades {
 public:
  // Prices them. Every rank makes one; only the root's has values.
  LatticeTrades(const Job& job, Backend& backend, Communicator& ranks);

  // Of this rank, with the time to compile.
  double seconds() const { return seconds_; }
  // A portfolio's estimate that counts them as zero, with them added.
  Estimate added_to(Estimate portfolio) const;
  // The same for all results, which need no trades yet if there were no paths.
  void add_to(Results& results) const;

 private:
  const Job& job_;
  std::vector<std::pair<std::size_t, TradeResult>> priced_;  // each with its index among the trades
  double total_ = 0;
  double seconds_ = 0;
};

}  // namespace pathfold
