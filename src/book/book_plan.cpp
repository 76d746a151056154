#include "book/book_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "book/row_tracer.hpp"
#include "book/row_tuning.hpp"
#include "book/sharing.hpp"
#include "book/solo_job.hpp"
#include "core/large_arrays.hpp"
#include "core/threads.hpp"
#include "random/sobol.hpp"
#include "variance/sampling.hpp"
#include "variance/sobol_table.hpp"

namespace pathfold {
namespace {

// A group has about this many operations per path, so that adding it to the totals is a small part of its cost.
constexpr double kGroupCost = 2048;
// The same for a row's rounds in a chunk, and the summing that follows them.
constexpr double kRowChunkCost = 4096;
constexpr double kMostChunkBytes = 1 << 28;
constexpr std::size_t kMostNettingSets = 200'000;

enum Stage { draws_and_markets, loops, values, sums };

struct StagedSets {
  std::vector<RowSet> sets;
  double cost = 0;
  double summed_rows = 0;

  void add(std::vector<RowList> lists, Stage stage, std::span<const BookTrade> trades) {
    for (RowList& list : lists) {
      const auto total_of = [&](int row) { return stage == sums ? trades[list.trades[row]].total : 0; };
      std::vector<int> order(list.rows.size());
      std::iota(order.begin(), order.end(), 0);
      if (!std::ranges::is_sorted(order, {}, total_of)) std::ranges::stable_sort(order, {}, total_of);

      RowSet set{.kernel = std::move(list.kernel), .stage = stage, .stores = stage != sums};
      reserve_large(set.rows, order.size());
      const KernelCost unit = cost_of(set.kernel);
      double group_cost = kGroupCost;
      for (const int index : order) {
        if (group_cost >= kGroupCost || set.groups.back().rows == kMostGroupRows ||
            set.groups.back().total != total_of(index)) {
          set.groups.push_back({.first_row = static_cast<int>(set.rows.size()), .total = total_of(index)});
          group_cost = 0;
        }
        ++set.groups.back().rows;
        const double row_cost = unit.for_steps(set.rows.emplace_back(list.rows[index]).steps);
        group_cost += row_cost;
        cost += row_cost;
      }
      if (stage >= values) summed_rows += static_cast<double>(set.rows.size());
      sets.push_back(std::move(set));
    }
  }
};

u64 row_chunk_paths(const StagedSets& staged, const RowProgram& program, Precision precision) {
  const double number_bytes = precision == Precision::single ? sizeof(float) : sizeof(double);
  const double rounds = std::min({kRowChunkCost * staged.summed_rows / (staged.cost + 1),
                                  kMaxRowChunkBytes / (number_bytes * kRoundPaths),
                                  kMostChunkBytes / (number_bytes * kRoundPaths * program.numbers_per_path())});
  return kRoundPaths * std::bit_floor(static_cast<u64>(std::max(rounds, 1.0)));
}

}  // namespace

bool is_book(const Job& job) {
  const bool must_fuse = job.simulation.sample_paths > 0;
  return job.book || (job.trades.size() > kMostFusedTrades && !must_fuse);
}

void stage_rows(const Simulation& settings, std::span<const std::unique_ptr<SharedMarket>> markets,
                std::vector<RowList> stored, RowCatalogue& catalogue, BookPlan& plan) {
  RowProgram& program = plan.program;
  std::vector<RowList> lists = catalogue.take_lists();
  const auto summed = std::ssize(lists);
  std::ranges::move(stored, std::back_inserter(lists));
  StagedSets staged;
  staged.add(share_markets(markets, lists, catalogue, program), draws_and_markets, plan.trades);
  std::ranges::move(lists.begin() + summed, lists.end(), stored.begin());
  lists.resize(summed);
  const auto market_sets = std::ssize(staged.sets);
  std::vector<RowList> shared_loops = share_loops(lists, program);
  std::ranges::move(share_loops(stored, program), std::back_inserter(shared_loops));
  plan.shared_markets = static_cast<int>(markets.size());
  for (const RowList& list : shared_loops) plan.shared_loops += static_cast<int>(list.rows.size());
  staged.add(std::move(shared_loops), loops, plan.trades);
  staged.add(std::move(stored), values, plan.trades);
  staged.add(std::move(lists), sums, plan.trades);
  if (settings.variance.sampling.is_sobol()) {
    const std::vector<u32> table = sobol_table(kSobolDimensions);
    for (RowSet& set : staged.sets) set.kernel.sobol_table = table;
  } else {
    staged.add(share_draws(std::span(staged.sets).subspan(market_sets), catalogue, program), draws_and_markets,
               plan.trades);
  }
  std::ranges::stable_sort(staged.sets, {}, &RowSet::stage);

  program.chunk_paths = row_chunk_paths(staged, program, settings.precision);
  program.sets = std::move(staged.sets);
  plan.cost_per_path = staged.cost;
}

BookPlan plan_book(const Job& job, int threads, const RowTunings& tunings) {
  const Simulation& settings = job.simulation;
  if (settings.sample_paths > 0) {
    throw InputError(settings.place, "sample_paths cannot be used with a [book], whose trades have no common grid");
  }
  BookPlan plan{.times = {0}};
  RowProgram& program = plan.program;
  RowCatalogue catalogue(program, settings.place);
  const std::vector<std::unique_ptr<SharedMarket>> markets = trace_rows(job, threads, tunings, catalogue, plan);
  if (plan.netting_sets.size() > kMostNettingSets) {
    throw InputError(settings.place, fmt::format("the book has {} netting sets; expected at most {}",
                                                 plan.netting_sets.size(), kMostNettingSets));
  }
  program.totals = 1 + static_cast<int>(plan.netting_sets.size());
  program.outputs += program.totals;
  if (program.outputs > kMostBookOutputs) {
    throw InputError(settings.place,
                     fmt::format("the book has {} prices, outputs, cash flows and totals; expected at most {}",
                                 program.outputs, kMostBookOutputs));
  }
  limit_outputs(program.outputs, settings.variance.sampling, settings.place);
  stage_rows(settings, markets, {}, catalogue, plan);
  return plan;
}

BookPlan plan_as_rows(std::span<const Program> programs, Precision precision, int threads) {
  BookPlan plan;
  RowProgram& program = plan.program;
  RowCatalogue catalogue(program, {});
  std::vector<RowCatalogue::Lowered> lowered(programs.size());
  for_each_task(programs.size(), threads, [&](std::size_t i) { lowered[i] = catalogue.lower(programs[i]); });
  for (std::size_t i = 0; i < programs.size(); ++i) {
    catalogue.add(lowered[i], {.first_output = program.outputs}, 0);
    program.outputs += programs[i].outputs;
  }
  program.outputs += program.totals;

  plan.trades.resize(1);
  stage_rows({.precision = precision}, {}, {}, catalogue, plan);
  return plan;
}

void sort_by_position(const BookPlan& plan, std::span<std::size_t> rows) {
  std::ranges::sort(rows, {}, [&](std::size_t row) {
    return std::pair(-std::abs(plan.trades[row].quantity) * plan.trades[row].magnitude, mix_bits(row));
  });
}

}  // namespace pathfold
