#include "book/simulate_book.hpp"

#include <algorithm>

#include "book/book_doubts.hpp"
#include "book/book_results.hpp"
#include "book/book_scaling.hpp"
#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "core/files.hpp"
#include "core/stopwatch.hpp"
#include "engine/batches.hpp"
#include "engine/estimates.hpp"
#include "engine/rank_reports.hpp"
#include "engine/resumable_run.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

// With fewer chunks than this for each rank, the ranks share out the rows instead of the paths.
constexpr u64 kFewestChunksPerRank = 16;

// Rows' sums stay where they are computed until the end, as a large book has hundreds of megabytes of them. Only the
// totals travel after each batch.
class BookRun {
 public:
  BookRun(const Job& job, const BookPlan& plan, RowExecutable& executable, Communicator& ranks)
      : settings_(job.simulation),
        sampling_(settings_.variance.sampling),
        program_(plan.program),
        executable_(executable),
        ranks_(ranks),
        shares_rows_(ranks.size() > 1 && chunks_in(settings_.paths / sampling_.unit(), program_.chunk_paths) <
                                             kFewestChunksPerRank * ranks.size()),
        scaling_(agree_on_scaling(plan, settings_, executable, ranks)),
        totals_(static_cast<std::size_t>(program_.totals) * sampling_.scrambles),
        rows_(sampling_.scrambles) {
    executable.set_scaling(scaling_);
  }

  // The root gets the portfolio's estimate at each of the batch's milestones, and at its end.
  std::vector<std::pair<u64, Estimate>> run_batch(PathRange batch, RankReport& mine) {
    const Stopwatch working;
    const std::vector<PathRange> ranges = split_at_milestones(batch, program_.chunk_paths * sampling_.unit());
    std::vector<std::vector<Sums>> of_scrambles(ranges.size());
    for (int scramble = 0; scramble < sampling_.scrambles; ++scramble) {
      std::vector<Sums> of_ranges = run_scramble(scramble, ranges, mine);
      for (std::size_t i = 0; i < ranges.size(); ++i) of_scrambles[i].push_back(std::move(of_ranges[i]));
    }
    std::vector<Sums> sums;
    for (const std::vector<Sums>& of_range : of_scrambles) sums.push_back(joined(of_range));
    mine.simulate_seconds += working.seconds();

    reduce_to_root(sums, ranks_);
    std::vector<std::pair<u64, Estimate>> portfolio;
    for (std::size_t i = 0; i < ranges.size() && ranks_.is_root(); ++i) {
      totals_ += sums[i];
      portfolio.emplace_back(ranges[i].end, estimate(totals_, 0, scaling_.centring[program_.first_total_output()],
                                                     ranges[i].end, sampling_));
    }
    return portfolio;
  }

  bool has_failed() const { return !is_summable(totals_, 0, sampling_); }

  // Every rank calls it, and the root gets the simulated trades' prices after these paths.
  std::vector<Estimate> prices(const BookPlan& plan, u64 paths) {
    collect_rows();
    Sums sums = joined(rows_);
    ranks_.reduce_sum(sums.words());
    std::vector<Estimate> prices;
    for (const BookTrade& trade : plan.trades) {
      if (trade.first_output < 0 || !ranks_.is_root()) continue;
      prices.push_back(estimate(sums, trade.first_output, scaling_.centring[trade.first_output], paths, sampling_));
    }
    return prices;
  }

  std::string fingerprint() const {
    std::string bytes = pack(program_.chunk_paths, digest_of(program_.constants), digest_of(program_.tables),
                             digest_of(scaling_.centring), scaling_.total_scales, digest_of(scaling_.group_limits));
    for (const RowSet& set : program_.sets) {
      // A kernel's own data is that of whichever row was traced first, and no row uses it.
      Kernel code = set.kernel;
      code.steps = 0;
      bytes += pack(listing(code), digest_of(set.rows), digest_of(set.groups));
    }
    return digest(bytes);
  }

  // Every rank calls it, before the first batch.
  void resume(Resumption resumption) {
    RankReport uncounted;
    run_batch(resumption.redone, uncounted);
    const Sums redone = so_far().sums;
    std::ranges::fill(rows_, Sums());
    if (!ranks_.is_root()) return;
    subtract(resumption.sums, redone);
    const std::size_t count = totals_.words().size() / sampling_.scrambles;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const std::span<i64> words = (rows_[i] = Sums(program_.outputs)).words();
      std::copy_n(&resumption.sums.words()[i * words.size()], words.size(), words.begin());
      std::ranges::copy(words.last(count), &totals_.words()[i * count]);
    }
  }

  // Every rank calls these two, and the root's are complete.
  Accumulators so_far() {
    collect_rows();
    return gathered(joined(rows_), scaling_.centring);
  }
  Accumulators finish() && {
    collect_rows();
    return gathered(sampling_.is_sobol() ? joined(rows_) : std::move(rows_[0]), std::move(scaling_.centring));
  }

 private:
  // The totals of its part of each range. Without Sobol points there is one scramble.
  std::vector<Sums> run_scramble(int scramble, std::vector<PathRange> ranges, RankReport& mine) {
    if (scramble != scramble_) collect_rows();
    scramble_ = scramble;
    for (PathRange& range : ranges) range = part_of_scramble(range, scramble, sampling_);
    const PathRange all{ranges.front().first, ranges.back().end};
    const PathRange share = shares_rows_ ? all : share_of(all, program_.chunk_paths, ranks_.rank(), ranks_.size());
    const u64 at_once = shares_rows_ ? program_.fewest_paths_at_once() : executable_.most_paths_at_once();
    std::vector<Sums> sums(ranges.size(), Sums(program_.totals));
    for (u64 first = share.first; first < share.end; first += at_once)
      run_piece({first, std::min(first + at_once, share.end)}, ranges, sums);
    mine.paths += share.size() * sampling_.paths_per_sample;
    return sums;
  }

  void run_piece(PathRange piece, std::span<const PathRange> ranges, std::span<Sums> sums) {
    const u64 chunks = chunks_in(piece.size(), program_.chunk_paths);
    if (uncollected_chunks_ + chunks > kMaxRangeChunks) collect_rows();
    uncollected_chunks_ += chunks;
    executable_.run_rows({settings_.seed}, piece,
                         shares_rows_ ? GroupShare{ranks_.rank(), ranks_.size()} : GroupShare{});
    if (shares_rows_) executable_.edit_totals([&](std::span<i64> totals) { ranks_.reduce_sum(totals); });
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const PathRange part{std::max(piece.first, ranges[i].first), std::min(piece.end, ranges[i].end)};
      if (part.first >= part.end) continue;
      if (!shares_rows_ || ranks_.is_root()) executable_.sum_totals(part);
      sums[i] += executable_.take_sums(program_.first_total_output(), program_.totals);
    }
  }

  // The root gets all ranks' rows, each scramble's followed by its totals.
  Accumulators gathered(Sums rows, std::vector<Centring> centring) {
    ranks_.reduce_sum(rows.words());
    const std::size_t count = totals_.words().size() / sampling_.scrambles;
    const std::size_t stride = rows.words().size() / sampling_.scrambles;
    for (std::size_t i = 0; i < rows_.size(); ++i)
      std::copy_n(&totals_.words()[i * count], count, &rows.words()[(i + 1) * stride - count]);
    if (ranks_.size() > 1) rows.carry();
    return {program_.chunk_paths * sampling_.unit(), for_each_scramble(std::move(centring), sampling_),
            std::move(rows)};
  }

  void collect_rows() {
    Sums taken = executable_.take_sums(0, program_.outputs);
    if (rows_[scramble_].outputs() > 0) taken += rows_[scramble_];
    rows_[scramble_] = std::move(taken);
    uncollected_chunks_ = 0;
  }

  const Simulation& settings_;
  Sampling sampling_;
  const RowProgram& program_;
  RowExecutable& executable_;
  Communicator& ranks_;
  bool shares_rows_;
  RowScaling scaling_;
  Sums totals_;             // [scramble][total]
  std::vector<Sums> rows_;  // by scramble
  int scramble_ = 0;        // whose rows the executable holds
  u64 uncollected_chunks_ = 0;
};

// Returns the paths done, which are fewer than asked for if they met the target or a value could not be summed.
u64 run_book_batches(const Job& job, const BookPlan& plan, Backend& backend, Communicator& ranks, RankReport& mine,
                     Results& results, const RunHooks& hooks,
                     const std::function<std::optional<Results>(Results)>& conclude) {
  u64 paths = job.simulation.paths;
  const u64 chunk_paths = plan.program.chunk_paths * job.simulation.variance.sampling.unit();
  const Stopwatch compiling;
  const std::unique_ptr<RowExecutable> executable = backend.load_rows(plan.program, job.simulation.precision);
  mine.compile_seconds = compiling.seconds();
  BookRun run(job, plan, *executable, ranks);

  // Each chunk has a task for every group, so a few chunks fill a device.
  std::size_t groups = 0;
  for (const RowSet& set : plan.program.sets) groups += set.stores ? 0 : set.groups.size();
  BatchSizer sizer(backend, ranks.size(), chunk_paths, plan.cost_per_path, static_cast<double>(groups));
  ResumableRun resumable(hooks.checkpoints, job.simulation, chunk_paths,
                         StoppingRule(job.simulation.variance, chunk_paths, {}));
  Resumption resumption = resumable.begin([&] { return run.fingerprint(); }, ranks, results.convergence);
  const u64 first = resumption.redone.first;
  if (first > 0) run.resume(std::move(resumption));

  const Stopwatch whole_run;
  const auto take_sums = [&](Results& taker, Accumulators accumulators) {
    taker.simulate_seconds += whole_run.seconds();
    taker.accumulators = std::move(accumulators);
    taker.accumulators.history = resumable.history(taker.convergence);
  };
  u64 done = first;
  while (done < paths) {
    u64 size = run.has_failed() ? 0 : sizer.next_size();
    u64 next_look = resumable.next_look();
    ByteReader(ranks.broadcast(pack(size, next_look))).read(size, next_look);
    if (size == 0) break;
    resumable.before_batch(done, [&] {
      Results partial = partial_copy(results, done);
      take_sums(partial, run.so_far());
      return conclude(std::move(partial));
    });
    const Stopwatch this_batch;
    const PathRange batch{done, std::min({done + size, next_look, paths})};
    const std::vector<std::pair<u64, Estimate>> portfolios = run.run_batch(batch, mine);
    if (batch.end == next_look) {
      std::vector<Estimate> prices = run.prices(plan, batch.end);
      if (ByteReader(ranks.broadcast(pack(ranks.is_root() && resumable.look(std::move(prices))))).next<bool>())
        paths = batch.end;
    }
    for (const auto& [count, portfolio] : portfolios) {
      if (is_milestone(count, chunk_paths) || count == paths)
        results.convergence.push_back({count, portfolio.mean, portfolio.std_error});
      if (count == batch.end) hooks.on_progress({count, paths, whole_run.seconds(), portfolio, first});
    }
    sizer.record(batch.size(), this_batch.seconds());
    done = batch.end;
  }
  take_sums(results, std::move(run).finish());
  resumable.end();
  return done;
}

}  // namespace

std::optional<Results> simulate_book(const Job& job, const BookPlan& plan, Backend& backend, Communicator& ranks,
                                     const RunHooks& hooks) {
  RankReport mine{.host = host_name(), .device = backend.device()};
  Results results{
      .seed = job.simulation.seed, .precision = job.simulation.precision, .times = plan.times, .exact = plan.exact};

  const Stopwatch on_lattices;
  const std::vector<LatticeValue> lattice =
      price_on_lattice(plan.lattice_tasks, lattice_precision(job), backend, ranks);
  results.simulate_seconds = mine.simulate_seconds = on_lattices.seconds();
  double certain = 0;
  for (std::size_t i = 0; i < lattice.size(); ++i)
    certain += plan.trades[plan.lattice_trades[i]].quantity * lattice[i].price;

  const auto conclude = [&](Results concluded) -> std::optional<Results> {
    concluded.ranks = gather_reports(mine, ranks);
    if (!ranks.is_root()) return std::nullopt;
    for (ConvergencePoint& point : concluded.convergence) point.portfolio_price += certain;
    add_book_estimates(job, plan, lattice, concluded);
    judge_book_errors(job, plan, concluded);
    return concluded;
  };
  const auto show_progress = [&](Progress progress) {
    add_certain(progress.portfolio, certain);
    if (hooks.on_progress) hooks.on_progress(progress);
  };
  if (!plan.program.sets.empty()) {
    results.paths =
        run_book_batches(job, plan, backend, ranks, mine, results, {show_progress, hooks.checkpoints}, conclude);
  }
  return conclude(std::move(results));
}

}  // namespace pathfold
