// One trade of a book, as a job of its own.
#pragma once

#include <span>
#include <vector>

#include "engine/job.hpp"

namespace pathfold {

// The job's [[trade]] tables, then the rows of its book.
std::size_t trade_count(const Job& job);
Trade trade_of(const Job& job, std::size_t trade);

// A book of these trades alone, in this order.
Job job_of_rows(const Job& job, std::span<const std::size_t> rows);

// Reused from trade to trade, so that what all share is copied once.
class SoloJob {
 public:
  explicit SoloJob(const Job& whole);

  // A job with that trade, and with only its assets; a lattice trade also has those as its own market. It is valid
  // until the next call.
  Job& of(std::size_t trade);
  const Job& job() const { return solo_; }
  // Those assets' indices in the whole job; none if the trade has a market of its own.
  const std::vector<int>& shared_assets() const { return shared_assets_; }
  // True for a book's row that gives any of its market.
  bool has_own_market() const { return has_own_market_; }

 private:
  // Exact steps are not refined with those of the other rows.
  Job& with_its_scale();

  const Job& whole_;
  Job solo_;
  std::vector<int> shared_assets_;
  bool has_own_market_ = false;
};

}  // namespace pathfold
