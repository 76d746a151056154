#include "book/row_sample.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "accuracy/expected_bias.hpp"
#include "book/row_tuning.hpp"
#include "book/solo_job.hpp"

namespace pathfold {
namespace {

// What getting the rows onto the lowest rung may cost, in operations.
constexpr double kShareForRows = 0.02;
constexpr double kLeastForRows = 100 * kUnnoticedOperations;
constexpr double kCostToPlanARow = 2e6;
constexpr double kLeastRungPathsOfARow = 2000;  // counting its three grids
constexpr std::size_t kMostStudiedRows = 4096;
// Rows with larger tables are fused, so that they share them.
constexpr std::size_t kMostConstantsOfALoneRow = 4096;

// Rows that are most alike in their bias.
using Peers = std::pair<u64, int>;

Peers peers_of(const BookTrade& trade) { return {trade.kind, trade.asset}; }

// The rows that have a bias, in the order in which they get a figure, and how many kinds they are of. The largest
// position of each kind comes first. The largest of each kind on each asset then take turns with the largest of the
// rest.
std::pair<std::vector<std::size_t>, std::size_t> queue_of(const BookPlan& plan) {
  std::vector<std::size_t> biased;
  for (std::size_t row = 0; row < plan.trades.size(); ++row) {
    if (plan.trades[row].typical_step > 0) biased.push_back(row);
  }
  sort_by_position(plan, biased);
  std::set<u64> kinds;
  std::set<Peers> peers;
  std::vector<std::size_t> queue;
  std::vector<std::size_t> first_on_asset;
  std::vector<std::size_t> rest;
  for (const std::size_t row : biased) {
    const bool has_new_peers = peers.insert(peers_of(plan.trades[row])).second;
    (kinds.insert(plan.trades[row].kind).second ? queue : has_new_peers ? first_on_asset : rest).push_back(row);
  }
  for (std::size_t i = 0; queue.size() < biased.size(); ++i) {
    if (i < rest.size()) queue.push_back(rest[i]);
    if (i < first_on_asset.size()) queue.push_back(first_on_asset[i]);
  }
  return {std::move(queue), kinds.size()};
}

class RowSampler {
 public:
  RowSampler(const Job& job, const BookPlan& plan, std::span<const std::size_t> tuned)
      : solo_(job), plan_(plan), tuned_(tuned) {
    const auto [queue, kinds] = queue_of(plan);
    double left =
        std::max(kLeastForRows, kShareForRows * static_cast<double>(job.simulation.paths) * plan.cost_per_path);
    for (std::size_t i = 0; i < std::min(queue.size(), kMostStudiedRows) && (left > 0 || i < kinds); ++i)
      left -= add(queue[i]);
  }

  RowSample take() && { return std::move(sample_); }

 private:
  // Of the first row with these models, on a coarse grid.
  struct Weight {
    double per_step = 0;
    double to_tabulate = 0;
    bool has_large_tables = false;
  };

  // Returns what that costs.
  double add(std::size_t row) {
    auto& [jobs, rows] = sample_;
    const Job alone = job_without_greeks(solo_.of(row));
    const int steps = fewest_lawful_steps(alone);
    const Weight& weight = weight_of(alone);
    const bool is_tuned = std::ranges::binary_search(tuned_, row);
    const std::optional<Shifting> shifting =
        is_tuned ? std::optional(alone.simulation.variance.shifting) : std::nullopt;
    const bool is_fused = weight.has_large_tables && !solo_.shared_assets().empty() && !is_tuned &&
                          alone.trades[0].contract.exercise.parties.empty();
    const double cost =
        kCostToPlanARow + kLeastRungPathsOfARow * weight.per_step * std::min(steps, plan_.trades[row].own_steps);
    const auto open = is_fused ? open_jobs_.find(solo_.shared_assets()) : open_jobs_.end();
    if (open != open_jobs_.end() && rows[open->second].size() < kMostFusedTrades) {
      LadderJob& job = jobs[open->second];
      job.job.trades.push_back(alone.trades[0]);
      job.run_steps.push_back(plan_.trades[row].typical_step);
      rows[open->second].push_back(row);
      return cost;
    }
    if (is_fused) open_jobs_[solo_.shared_assets()] = jobs.size();
    jobs.push_back({.job = alone,
                    .shifting = shifting,
                    .run_steps = {plan_.trades[row].typical_step},
                    .search = search_for(plan_.trades[row])});
    rows.push_back({row});
    return cost + 3 * weight.to_tabulate;
  }

  const Weight& weight_of(const Job& alone) {
    std::string families;
    for (const Asset& asset : alone.assets) families += asset.model->family() + '\n';
    const auto [known, is_new] = weights_.try_emplace(families);
    if (!is_new) return known->second;
    Job coarse = plain_job(alone);
    coarse.simulation.step_scale.thinning = kLawfulThinning;
    const Kernel kernel = make_plan(coarse).kernel;
    return known->second = {cost_per_path(kernel) / std::max(kernel.steps, 1), cost_to_tabulate(kernel),
                            kernel.constants.size() > kMostConstantsOfALoneRow};
  }

  RowSample sample_;
  SoloJob solo_;
  const BookPlan& plan_;
  std::span<const std::size_t> tuned_;
  std::map<std::string, Weight> weights_;
  std::map<std::vector<int>, std::size_t> open_jobs_;  // by their assets
};

}  // namespace

RowSample sample_rows(const Job& job, const BookPlan& plan, std::span<const std::size_t> tuned) {
  return RowSampler(job, plan, tuned).take();
}

void borrow_biases(const Job& job, const BookPlan& plan, const Results& results,
                   std::vector<std::optional<Offset>>& biases) {
  const Tuning& tuning = results.accumulators.tuning;
  std::vector<double> tail_factors(biases.size(), 1);
  SoloJob solo(job);
  for (std::size_t i = 0; i < tuning.shifted_trades.size(); ++i) {
    const int row = tuning.shifted_trades[i];
    if (plan.trades[row].typical_step == 0) continue;
    const Job& alone = solo.of(row);
    tail_factors[row] = tail_factor(tuning.shifted_sizes[i], magnitude_of(alone, alone.trades[0]));
  }
  const auto usual = [&](std::size_t row) {
    const BookTrade& trade = plan.trades[row];
    return trade.typical_step > 0 ? usual_bias(trade.typical_step / trade.default_step) * tail_factors[row] *
                                        results.trades[row].price.std_dev
                                  : 0;
  };
  struct Excess {  // over the usual bias
    double squares = 0;
    double rows = 0;
  };
  std::map<Peers, Excess> of_peers;
  std::map<u64, Excess> of_kinds;
  for (std::size_t row = 0; row < biases.size(); ++row) {
    if (!biases[row] || !(usual(row) > 0)) continue;
    for (Excess* excess : {&of_peers[peers_of(plan.trades[row])], &of_kinds[plan.trades[row].kind]}) {
      excess->squares += std::pow(biases[row]->weighed().size() / usual(row), 2);
      ++excess->rows;
    }
  }
  for (std::size_t row = 0; row < biases.size(); ++row) {
    if (biases[row] || !(usual(row) > 0)) continue;
    const auto peers = of_peers.find(peers_of(plan.trades[row]));
    const auto [squares, rows] = peers != of_peers.end() ? peers->second : of_kinds[plan.trades[row].kind];
    biases[row] = Offset{.error = HUGE_VAL, .expected = usual(row) * (rows > 0 ? std::sqrt(squares / rows) : 1)};
  }
}

}  // namespace pathfold
