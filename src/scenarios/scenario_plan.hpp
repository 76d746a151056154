// How scenarios are simulated: a wave of them at a time, as a book with a row for each trade that a scenario moves.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "book/book_plan.hpp"
#include "book/shared_market.hpp"
#include "scenarios/shocks.hpp"
#include "scenarios/solo_tasks.hpp"

namespace pathfold {

// A trade in one scenario, or in the market as it is.
struct TradeCase {
  static constexpr std::size_t kUnshocked = ~std::size_t{0};

  std::size_t trade = 0;
  std::size_t scenario = kUnshocked;
};

// First each trade's value on each path is stored. Then a row gives its value in a scenario, on the same grid and
// draws, less that one. The scenarios are the book's netting sets, so their totals are summed along each path too.
struct Wave {
  BookPlan rows;
  std::vector<TradeCase> row_cases;  // by trade of `rows`
  std::vector<LatticeTask> lattice_tasks;
  std::vector<TradeCase> lattice_cases;  // a trade's unshocked case comes before its others
};

class ScenarioPlan {
 public:
  // The job has scenarios, and asks for nothing but its prices. Throws InputError as `plan_book` does.
  ScenarioPlan(Job job, int threads);

  // Throws InputError if a scenario makes the market of a trade impossible.
  void check_markets() const;

  const Job& job() const { return job_; }
  const std::vector<BookTrade>& trades() const { return survey_.trades; }
  // The assets of live trades whose spots the historical scenarios leave out.
  std::vector<std::string> assets_without_history() const;

  // So many scenarios keep a wave's memory within a bound. It follows from the job alone.
  std::size_t wave_size() const { return wave_size_; }
  Wave wave(std::size_t first_scenario, std::size_t end_scenario, const Trainer& train) const;

 private:
  class WaveTracer;

  void adopt_joint_grid();
  void survey_assets();
  std::size_t fitting_scenarios() const;

  Job job_;
  int threads_;
  std::map<std::size_t, TimeGrid> joint_grids_;  // by trade, where finer than the survey's
  BookPlan survey_;
  std::vector<std::unique_ptr<SharedMarket>> markets_;
  std::vector<std::size_t> market_trades_;  // one that reads each
  // A live trade for each set of assets that the job's market has, and each whose own market could be refused.
  std::vector<std::size_t> telling_trades_;
  std::set<std::string> live_assets_;
  std::optional<Shocks> shocks_;
  std::size_t wave_size_ = 1;
};

}  // namespace pathfold
