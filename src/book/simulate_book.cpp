#include "book/simulate_book.hpp"

#include <algorithm>

#include "book/book_doubts.hpp"
#include "book/book_results.hpp"
#include "book/book_scaling.hpp"
#include "book/greek_groups.hpp"
#include "book/solo_job.hpp"
#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "core/files.hpp"
#include "core/stopwatch.hpp"
#include "engine/estimates.hpp"
#include "engine/rank_reports.hpp"
#include "engine/resumable_run.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

// With fewer chunks than this for each rank, the ranks share out the rows instead of the paths.
constexpr u64 kFewestChunksPerRank = 16;

void conclude_book(const Job& job, const BookPlan& plan, const BookLattice& lattice, Results& results) {
  for (ConvergencePoint& point : results.convergence) point.portfolio_price += lattice.total;
  add_book_estimates(job, plan, lattice, results);
  // The caller judges a finished run, as it may first price rare rows again.
  if (results.partial) judge_book_errors(job, plan, results);
}

// Rows' sums are held where they are computed, as a large book has hundreds of megabytes of them. Only the totals
// travel after each batch.
class BookPricing final : public PathPricing {
 public:
  BookPricing(const Job& job, const BookPlan& plan, const BookLattice& lattice, RowExecutable& executable,
              Backend& backend, Communicator& ranks, int parts)
      : job_(job),
        plan_(plan),
        lattice_(lattice),
        sampling_(job.simulation.variance.sampling),
        program_(plan.program),
        executable_(executable),
        ranks_(ranks),
        shares_rows_(ranks.size() > 1 && !has_groups() &&
                     chunks_in(job.simulation.paths / parts / sampling_.unit(), program_.chunk_paths) <
                         kFewestChunksPerRank * ranks.size()),
        scaling_(agree_on_scaling(plan, job.simulation, executable, ranks)),
        rows_(sampling_.scrambles) {
    if (has_groups()) groups_.emplace(job, plan, backend, ranks, scaling_.centring);
    executable.set_scaling(scaling_);
  }

  u64 chunk_paths() const { return groups_ ? groups_->chunk_paths() : program_.chunk_paths * sampling_.unit(); }
  std::vector<Centring> centring() const { return for_each_scramble(scaling_.centring, sampling_); }

  std::vector<Sums> run(std::span<const PathRange> ranges) override {
    return groups_ ? groups_->run(ranges, std::bind_front(&BookPricing::run_rows, this)) : run_rows(ranges);
  }

  // A batch has run since the last call, so every scramble has its sums.
  Tally take_held() override {
    collect_rows();
    Tally held{sampling_.is_sobol() ? joined(rows_) : std::move(rows_[0])};
    std::ranges::fill(rows_, Sums());
    if (groups_) groups_->move_into(held.sums);
    return held;
  }

  bool has_errors_by_chunk() const override { return has_groups(); }
  bool divides_itself() const override { return shares_rows_; }
  std::size_t running_outputs() const override { return program_.totals; }
  bool has_failed(const Accumulators& running) const override { return !is_summable(running.sums, 0, sampling_); }

  Estimate portfolio(const Accumulators& running, u64 paths) const override {
    Estimate total = OutputReader(job_, running, paths).of(0);
    add_certain(total, lattice_.total);
    return total;
  }

  ConvergencePoint convergence_point(const Accumulators& running, u64 paths) const override {
    const Estimate total = OutputReader(job_, running, paths).of(0);
    return {paths, total.mean, total.std_error};
  }

  std::vector<Estimate> prices(const Accumulators& all, u64 paths) const override {
    const OutputReader outputs(job_, all, paths);
    std::vector<Estimate> prices;
    for (const BookTrade& trade : plan_.trades) {
      if (trade.first_output >= 0) prices.push_back(outputs.of(trade.first_output));
    }
    return prices;
  }

  void conclude(Results& results) const override { conclude_book(job_, plan_, lattice_, results); }

  std::string fingerprint() const override {
    std::string bytes = pack(program_.chunk_paths, digest_of(program_.constants), digest_of(program_.tables),
                             digest_of(scaling_.centring), scaling_.total_scales, digest_of(scaling_.group_limits));
    for (const RowSet& set : program_.sets) {
      // A kernel's own data is that of whichever row was traced first, and no row uses it.
      Kernel code = set.kernel;
      code.steps = 0;
      bytes += pack(listing(code), digest_of(set.rows), digest_of(set.groups));
    }
    return digest(groups_ ? bytes + groups_->fingerprint() : bytes);
  }

 private:
  bool has_groups() const { return plan_.greeks && !plan_.greeks->groups.empty(); }

  std::vector<Sums> run_rows(std::span<const PathRange> ranges) {
    std::vector<std::vector<Sums>> of_scrambles(ranges.size());
    for (int scramble = 0; scramble < sampling_.scrambles; ++scramble) {
      std::vector<Sums> of_ranges = run_scramble(scramble, {ranges.begin(), ranges.end()});
      for (std::size_t i = 0; i < ranges.size(); ++i) of_scrambles[i].push_back(std::move(of_ranges[i]));
    }
    std::vector<Sums> sums;
    for (const std::vector<Sums>& of_range : of_scrambles) sums.push_back(joined(of_range));
    return sums;
  }

  // The totals of its part of each range. Without Sobol points there is one scramble.
  std::vector<Sums> run_scramble(int scramble, std::vector<PathRange> ranges) {
    if (scramble != scramble_) collect_rows();
    scramble_ = scramble;
    for (PathRange& range : ranges) range = part_of_scramble(range, scramble, sampling_);
    const PathRange share{ranges.front().first, ranges.back().end};
    const u64 at_once = shares_rows_ ? program_.fewest_paths_at_once() : executable_.most_paths_at_once();
    std::vector<Sums> sums(ranges.size(), Sums(program_.totals));
    for (u64 first = share.first; first < share.end; first += at_once)
      run_piece({first, std::min(first + at_once, share.end)}, ranges, sums);
    return sums;
  }

  void run_piece(PathRange piece, std::span<const PathRange> ranges, std::span<Sums> sums) {
    const u64 chunks = chunks_in(piece.size(), program_.chunk_paths);
    if (uncollected_chunks_ + chunks > kMaxRangeChunks) collect_rows();
    uncollected_chunks_ += chunks;
    executable_.run_rows({job_.simulation.seed}, piece,
                         shares_rows_ ? GroupShare{ranks_.rank(), ranks_.size()} : GroupShare{});
    if (shares_rows_) executable_.edit_totals([&](std::span<i64> totals) { ranks_.reduce_sum(totals); });
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const PathRange part{std::max(piece.first, ranges[i].first), std::min(piece.end, ranges[i].end)};
      if (part.first >= part.end) continue;
      if (!shares_rows_ || ranks_.is_root()) executable_.sum_totals(part);
      sums[i] += executable_.take_sums(program_.first_total_output(), program_.totals);
    }
  }

  void collect_rows() {
    Sums taken = executable_.take_sums(0, program_.outputs);
    if (rows_[scramble_].outputs() > 0) taken += rows_[scramble_];
    rows_[scramble_] = std::move(taken);
    uncollected_chunks_ = 0;
  }

  const Job& job_;
  const BookPlan& plan_;
  const BookLattice& lattice_;
  Sampling sampling_;
  const RowProgram& program_;
  RowExecutable& executable_;
  Communicator& ranks_;
  bool shares_rows_;
  RowScaling scaling_;
  std::optional<GreekGroups> groups_;
  std::vector<Sums> rows_;  // by scramble
  int scramble_ = 0;        // whose rows the executable holds
  u64 uncollected_chunks_ = 0;
};

// Each chunk has a task for every group, so a few chunks fill a device.
double tasks_per_chunk(const RowProgram& program) {
  std::size_t groups = 0;
  for (const RowSet& set : program.sets) groups += set.stores ? 0 : set.groups.size();
  return static_cast<double>(groups);
}

}  // namespace

std::optional<Results> simulate_book(const Job& job, const BookPlan& plan, Backend& backend, Communicator& ranks,
                                     const RunHooks& hooks) {
  const Simulation& settings = job.simulation;
  RankReport mine{.host = host_name(), .device = backend.device()};
  Results start{.seed = settings.seed, .precision = settings.precision, .times = plan.times, .exact = plan.exact};

  const Stopwatch on_lattices;
  BookLattice lattice{price_on_lattice(plan.lattice_tasks, lattice_precision(job), backend, ranks)};
  const auto on_lattice = [&](std::size_t i) { return trade_of(job, plan.lattice_trades[i]); };
  lattice.greeks = lattice_greeks(job, plan.lattice_trades.size(), on_lattice, lattice.values, backend, ranks);
  start.simulate_seconds = mine.simulate_seconds = on_lattices.seconds();
  for (std::size_t i = 0; i < lattice.values.size(); ++i)
    lattice.total += plan.trades[plan.lattice_trades[i]].quantity * lattice.values[i].price;
  if (plan.program.sets.empty()) {
    start.ranks = gather_reports(mine, ranks);
    if (!ranks.is_root()) return std::nullopt;
    conclude_book(job, plan, lattice, start);
    return start;
  }

  const Stopwatch compiling;
  const std::unique_ptr<RowExecutable> executable = backend.load_rows(plan.program, settings.precision);
  mine.compile_seconds = compiling.seconds();
  BookPricing pricing(job, plan, lattice, *executable, backend, ranks, hooks.part.count);
  const u64 chunk_paths = pricing.chunk_paths();
  start.accumulators = {chunk_paths, pricing.centring()};
  const BatchSizer sizer(backend, ranks.size(), chunk_paths, plan.cost_per_path, tasks_per_chunk(plan.program));
  return run_paths(pricing, std::move(start), settings, sizer, ranks, std::move(mine), hooks);
}

}  // namespace pathfold
