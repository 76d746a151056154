#include "engine/resumable_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "core/bytes.hpp"
#include "core/stopwatch.hpp"
#include "engine/rank_reports.hpp"
#include "engine/run_history.hpp"
#include "variance/stopping.hpp"

namespace pathfold {
namespace {

constexpr u64 kFewestChunksToStop = 32;

// Calls pair(in_all, in_running) with the items that each scramble has in both.
template <class A, class B>
void pair_running(std::span<A> all, std::span<B> running, int scrambles, auto pair) {
  const std::size_t stride = all.size() / scrambles;
  const std::size_t count = running.size() / scrambles;
  for (int i = 0; i < scrambles; ++i)
    pair(all.subspan(i * stride, stride).last(count), running.subspan(i * count, count));
}

template <class T>
void copy_running(std::span<T> all, std::span<T> running, int scrambles) {
  pair_running(all, running, scrambles, [](auto from, auto to) { std::ranges::copy(from, to.begin()); });
}

PathRange range_of(RunPart part, const Simulation& settings, u64 chunk_paths) {
  const u64 chunks = chunks_in(settings.paths, chunk_paths);
  if (part.count > 1 && std::cmp_greater(part.count, chunks)) {
    throw InputError(settings.place, fmt::format("{} paths are too few for {} parts; expected at most {}, since each "
                                                 "part takes whole chunks of {} paths",
                                                 settings.paths, part.count, chunks, chunk_paths));
  }
  return share_of({0, settings.paths}, chunk_paths, part.index, part.count);
}

class RunLedger final : public Ledger {
 public:
  RunLedger(PathPricing& pricing, Results start, const Simulation& settings, const RunHooks& hooks)
      : pricing_(pricing),
        hooks_(hooks),
        results_(std::move(start)),
        scrambles_(settings.variance.sampling.scrambles),
        chunk_paths_(results_.accumulators.chunk_paths),
        range_(range_of(hooks.part, settings, chunk_paths_)),
        done_(range_.first),
        stopping_(settings.variance, chunk_paths_, results_.accumulators.tuning.paths_needed,
                  pricing.has_errors_by_chunk() && scrambles_ == 1 ? kFewestChunksToStop : 0) {
    if (hooks.part.count > 1) results_.part = {range_.first, range_.end, settings.paths};
    const std::size_t outputs = pricing.running_outputs() * scrambles_;
    running_ = {chunk_paths_, std::vector<Centring>(outputs), Sums(outputs), results_.accumulators.tuning};
    copy_running<Centring>(results_.accumulators.centring, running_.centring, scrambles_);
  }

  // Every rank calls it, and gets the first path to run. That is the start of the earlier run's last chunk, which may
  // have been cut short. So what happens at the end of a run needs no second form.
  u64 resume(const BatchSizer& sizer, Communicator& ranks) {
    if (hooks_.checkpoints != nullptr) {
      hooks_.checkpoints->begin(ranks.is_root() ? pricing_.fingerprint() : "",
                                [this](Results& earlier) { return take_up(earlier); });
      ByteReader(ranks.broadcast(pack(done_))).read(done_);
    }
    if (done_ > range_.first) {
      PlainLedger redone(done_);
      done_ = start_of_last_chunk(done_);
      RankReport uncounted;
      run_batches(pricing_, redone, {done_, sizer}, ranks, uncounted);
      if (ranks.is_root()) take_back(redone);
    }
    clock_ = {};
    return resumed_at_ = done_;
  }

  u64 limit() const override { return has_failed_ ? done_ : std::min(stopping_.next_look(), range_.end); }

  void add(BatchSums batch) override {
    if (batch.held) held_.add(std::move(*batch.held));
    for (std::size_t i = 0; i < batch.ranges.size(); ++i) {
      running_.sums += batch.running[i];
      done_ = batch.ranges[i].end;
      if (!is_milestone(done_, chunk_paths_)) continue;
      if (range_.first > 0) history_.marks.push_back({done_, running_.sums});
      if (range_.first == 0) history_.convergence.push_back(pricing_.convergence_point(running_, done_));
    }
    seconds_ = clock_.seconds();
    if (batch.ranges.empty()) return;
    has_failed_ = pricing_.has_failed(running_);
    const Estimate portfolio = pricing_.portfolio(running_, paths());
    if (done_ == stopping_.next_look()) look();
    if (hooks_.on_progress)
      hooks_.on_progress({paths(), range_.size(), seconds_, portfolio, resumed_at_ - range_.first});
  }

  std::function<Results()> snapshot(std::vector<RankReport> ranks) override {
    auto partial = std::make_shared<Results>(completed(results_, held_, std::move(ranks)));
    partial->partial = true;
    return [partial, &pricing = pricing_] {
      pricing.conclude(*partial);
      return std::move(*partial);
    };
  }

  Results finish(std::vector<RankReport> ranks) && {
    Results results = completed(std::move(results_), std::move(held_), std::move(ranks));
    if (results.convergence.empty() || results.convergence.back().paths != paths())
      results.convergence.push_back(pricing_.convergence_point(running_, paths()));
    results.partial = results.part.has_value();
    pricing_.conclude(results);
    return results;
  }

 private:
  u64 paths() const { return done_ - range_.first; }
  u64 start_of_last_chunk(u64 end) const { return (end - 1) / chunk_paths_ * chunk_paths_; }
  bool holds_sums() const { return running_.centring.size() < results_.accumulators.centring.size(); }

  Sums with_running(Sums held) const {
    if (held.outputs() == 0) return running_.sums;
    pair_running(held.words(), running_.sums.words(), scrambles_,
                 [](auto to, auto from) { std::ranges::copy(from, to.begin()); });
    return held;
  }

  Results completed(Results results, Tally held, std::vector<RankReport> ranks) const {
    results.paths = paths();
    results.ranks = std::move(ranks);
    results.simulate_seconds += seconds_;
    results.convergence = history_.convergence;
    results.accumulators.sums = with_running(std::move(held.sums));
    results.accumulators.counts = std::move(held.counts);
    if (hooks_.checkpoints != nullptr) results.accumulators.history = history_.packed();
    return results;
  }

  void look() {
    // The sums of a large book are lent, not copied.
    Accumulators& all = results_.accumulators;
    all.sums = with_running(std::move(held_.sums));
    all.counts = held_.counts;
    std::vector<Estimate> prices = pricing_.prices(all, done_);
    held_.sums = holds_sums() ? std::move(all.sums) : Sums();
    all.sums = {};
    if (stopping_.look(prices)) range_.end = done_;
    if (hooks_.checkpoints != nullptr) history_.looks.push_back({done_, std::move(prices)});
  }

  // Adds results that start where the sums so far end.
  std::optional<std::string> take_up(Results& earlier) {
    const u64 first = earlier.part ? earlier.part->first : 0;
    const u64 end = first + earlier.paths;
    if (first != done_) return fmt::format("starts at path {}, and this run at path {}", first, done_);
    if (end > range_.end) return fmt::format("holds {} paths, and the job asks for {}", earlier.paths, range_.size());
    RunHistory history = RunHistory::unpacked(std::move(earlier.accumulators.history));
    if (auto obstacle = history.replay(stopping_, start_of_last_chunk(end))) return obstacle;

    if (first == range_.first) {
      history_ = std::move(history);
    } else {
      for (const RunHistory::Mark& mark : history.marks) {
        Accumulators at_mark = running_;
        at_mark.sums += mark.running;
        history_.convergence.push_back(pricing_.convergence_point(at_mark, mark.paths));
      }
    }
    Sums& sums = earlier.accumulators.sums;
    Sums running(running_.sums.outputs());
    copy_running(sums.words(), running.words(), scrambles_);
    running_.sums += running;
    held_.add({holds_sums() ? std::move(sums) : Sums(), std::move(earlier.accumulators.counts)});
    done_ = end;
    return std::nullopt;
  }

  void take_back(const PlainLedger& redone) {
    history_.forget_after(done_);
    Tally running{std::move(running_.sums)};
    running.subtract(redone.running);
    running_.sums = std::move(running.sums);
    held_.subtract(redone.held);
  }

  PathPricing& pricing_;
  const RunHooks& hooks_;
  Results results_;
  int scrambles_;
  u64 chunk_paths_;
  PathRange range_;  // it ends sooner once the target is met
  u64 done_;         // the sums are of the paths from the range's first to here
  u64 resumed_at_ = 0;
  StoppingRule stopping_;
  Accumulators running_;
  Tally held_;
  RunHistory history_;
  bool has_failed_ = false;
  Stopwatch clock_;
  double seconds_ = 0;
};

}  // namespace

std::optional<Results> run_paths(PathPricing& pricing, Results start, const Simulation& settings,
                                 const BatchSizer& sizer, Communicator& ranks, RankReport mine, const RunHooks& hooks) {
  RunLedger ledger(pricing, std::move(start), settings, hooks);
  const u64 first = ledger.resume(sizer, ranks);
  run_batches(pricing, ledger, {first, sizer, true, hooks.checkpoints}, ranks, mine);
  if (hooks.checkpoints != nullptr) hooks.checkpoints->end();
  std::vector<RankReport> reports = gather_reports(mine, ranks);
  if (!ranks.is_root()) return std::nullopt;
  return std::move(ledger).finish(std::move(reports));
}

}  // namespace pathfold
