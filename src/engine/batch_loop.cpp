#include "engine/batch_loop.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <future>
#include <utility>

#include "core/bytes.hpp"
#include "core/stopwatch.hpp"
#include "core/threads.hpp"
#include "engine/rank_reports.hpp"

namespace pathfold {
namespace {

constexpr double kTicksPerSecond = 1e9;
// A checkpoint takes a few batches from its order to the disk.
constexpr double kBatchesPerInterval = 8;

// The root's plan for one batch.
struct Order {
  std::vector<u64> cuts;  // a rank's paths run from its cut to the next
  bool brings_held = false;
  bool is_saved = false;

  PathRange batch() const { return {cuts.front(), cuts.back()}; }
};

// What one rank made of an order.
struct Outcome {
  Order order;
  BatchSums sums;
  double seconds = 0;
};

// Runs `work` on a new thread, which obeys this one's limit on threads.
auto start_beside(auto work) {
  return std::async(std::launch::async, [work = std::move(work), most = default_thread_count()]() mutable {
    const ThreadLimit limit(most);
    return work();
  });
}

// The caller's thread works through the orders. An exchange, which reduces one batch and brings back new orders, runs
// beside it whenever another order is waiting. So a rank may be a batch ahead of the slowest, and waits for no message.
class BatchLoop {
 public:
  BatchLoop(PathWork& work, Ledger& ledger, const Course& course, Communicator& ranks, RankReport& mine)
      : work_(work),
        ledger_(ledger),
        course_(course),
        ranks_(ranks),
        mine_(mine),
        divides_itself_(work.divides_itself()),
        sizer_(course.sizer),
        dealer_(ranks.size(), course.sizer.chunk_paths()),
        ordered_(course.first_path) {
    if (course.checkpoints == nullptr) return;
    reports_ = gather_reports(mine, ranks);
    sizer_.shorten_to(course.checkpoints->interval() / kBatchesPerInterval);
  }

  void run() {
    std::deque<Order> orders;
    std::future<std::vector<Order>> exchanging;
    const auto receive = [&](std::vector<Order> more) { orders.insert(orders.end(), more.begin(), more.end()); };
    receive(agree_on_orders(1));
    while (!orders.empty()) {
      Outcome outcome = carry_out(std::move(orders.front()));
      orders.pop_front();
      if (exchanging.valid()) receive(exchanging.get());
      if (orders.empty()) {
        receive(exchange(std::move(outcome)));
      } else {
        exchanging =
            start_beside([this, outcome = std::move(outcome)]() mutable { return exchange(std::move(outcome)); });
      }
    }
    if (saving_.valid()) saving_.get();
    if (!is_stopping_) return;
    course_.checkpoints->save_and_stop(ranks_.is_root() ? std::optional(ledger_.snapshot(reports_)()) : std::nullopt);
  }

 private:
  PathRange share(const Order& order, int rank) const {
    return divides_itself_ ? order.batch() : PathRange{order.cuts[rank], order.cuts[rank + 1]};
  }

  Outcome carry_out(Order order) {
    Outcome outcome{std::move(order)};
    const PathRange batch = outcome.order.batch();
    if (batch.size() > 0) {
      outcome.sums.ranges = course_.cuts_at_milestones ? split_at_milestones(batch, course_.sizer.chunk_paths())
                                                       : std::vector<PathRange>{batch};
      const PathRange own = share(outcome.order, ranks_.rank());
      std::vector<PathRange> parts;
      for (const PathRange& range : outcome.sums.ranges)
        parts.push_back({std::clamp(range.first, own.first, own.end), std::clamp(range.end, own.first, own.end)});
      const Stopwatch working;
      outcome.sums.running = work_.run(parts);
      mine_.simulate_seconds += outcome.seconds = working.seconds();
      mine_.paths += own.size();
    }
    if (outcome.order.brings_held) outcome.sums.held = work_.take_held();
    return outcome;
  }

  std::vector<Order> exchange(Outcome outcome) {
    // Each rank's time, and then how many ranks were asked to stop: a signal may reach only some.
    std::vector<i64> notes(ranks_.size() + 1);
    notes[ranks_.rank()] = static_cast<i64>(outcome.seconds * kTicksPerSecond);
    notes.back() = static_cast<i64>(course_.checkpoints != nullptr && course_.checkpoints->is_asked_to_stop());
    reduce_to_root(outcome.sums.running, notes, ranks_);
    if (std::optional<Tally>& held = outcome.sums.held; held && ranks_.size() > 1) {
      ranks_.reduce_sum(held->sums.words());
      ranks_.reduce_sum(held->counts);
      if (ranks_.is_root()) held->sums.carry();
    }
    if (ranks_.is_root()) enter(std::move(outcome), notes);
    return agree_on_orders(ranks_.allows_other_threads() && !divides_itself_ ? 2 : 1);
  }

  std::vector<Order> agree_on_orders(int most_under_way) {
    std::string bytes;
    int count = 0;
    for (; ranks_.is_root() && under_way_ < most_under_way; ++count, ++under_way_) {
      const std::optional<Order> order = next_order();
      if (!order) break;
      bytes += pack(order->cuts, order->brings_held, order->is_saved);
    }
    // A run that has reached its end ignores the request.
    const bool is_stopping = ranks_.is_root() && is_stopping_ && ordered_ < ledger_.limit();
    ByteReader reader(ranks_.broadcast(pack(count, is_stopping) + bytes));
    std::vector<Order> orders(reader.next<int>());
    reader.read(is_stopping_);
    for (Order& order : orders) reader.read(order.cuts, order.brings_held, order.is_saved);
    return orders;
  }

  // The rest is for the root.

  std::optional<Order> next_order() {
    const u64 limit = std::max(ledger_.limit(), ordered_);
    const u64 size = under_way_ > 0 ? sizer_.tapered_size(limit - ordered_) : sizer_.next_size();
    const PathRange batch{ordered_, is_stopping_ ? ordered_ : std::min(ordered_ + size, limit)};
    if (batch.size() == 0 && !is_any_held_) return std::nullopt;
    Order order{dealer_.deal(batch)};
    order.is_saved = batch.size() > 0 && batch.end < limit && is_checkpoint_due();
    order.brings_held = order.is_saved || batch.size() == 0 || batch.end == limit;
    is_any_held_ = !order.brings_held;
    ordered_ = batch.end;
    return order;
  }

  // Early enough to be on disk within the interval. One checkpoint at a time is under way.
  bool is_checkpoint_due() {
    if (course_.checkpoints == nullptr || is_save_ordered_) return false;
    if (saving_.valid()) {
      if (saving_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
      save_seconds_ = saving_.get();
    }
    return is_save_ordered_ = course_.checkpoints->is_due_within(3 * batch_seconds_ + save_seconds_);
  }

  void enter(Outcome outcome, std::span<const i64> notes) {
    --under_way_;
    is_stopping_ = is_stopping_ || notes.back() > 0;
    record_times(outcome.order, notes);
    ledger_.add(std::move(outcome.sums));
    if (!outcome.order.is_saved) return;
    is_save_ordered_ = false;
    saving_ = start_beside([this, results = ledger_.snapshot(reports_)] {
      const Stopwatch saving;
      course_.checkpoints->save(results());
      return saving.seconds();
    });
  }

  void record_times(const Order& order, std::span<const i64> ticks) {
    std::vector<double> seconds;
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      seconds.push_back(static_cast<double>(ticks[rank]) / kTicksPerSecond);
      if (reports_.empty()) continue;
      reports_[rank].paths += share(order, rank).size();
      reports_[rank].simulate_seconds += seconds.back();
    }
    dealer_.record(seconds);
    if (order.batch().size() == 0) return;
    batch_seconds_ = std::ranges::max(seconds);
    sizer_.record(order.batch().size(), batch_seconds_);
  }

  PathWork& work_;
  Ledger& ledger_;
  const Course& course_;
  Communicator& ranks_;
  RankReport& mine_;
  bool divides_itself_;
  bool is_stopping_ = false;

  BatchSizer sizer_;
  Dealer dealer_;
  std::vector<RankReport> reports_;  // for checkpoints
  u64 ordered_;                      // where the last order ends
  int under_way_ = 0;
  bool is_any_held_ = false;
  bool is_save_ordered_ = false;
  double batch_seconds_ = 0;
  double save_seconds_ = 0;
  std::future<double> saving_;  // last, so that a failure waits for the file before anything else goes
};

}  // namespace

void Tally::add(Tally other) {
  if (sums.outputs() == 0) {
    sums = std::move(other.sums);
  } else if (other.sums.outputs() > 0) {
    sums += other.sums;
  }
  if (counts.empty()) counts.resize(other.counts.size());
  require(counts.size() == other.counts.size(), "counts of different programs");
  std::ranges::transform(counts, other.counts, counts.begin(), std::plus());
}

void Tally::subtract(const Tally& part) {
  require(sums.outputs() == part.sums.outputs() && counts.size() == part.counts.size(), "sums of different programs");
  std::ranges::transform(sums.words(), part.sums.words(), sums.words().begin(), std::minus());
  sums.carry();
  std::ranges::transform(counts, part.counts, counts.begin(), std::minus());
}

void PlainLedger::add(BatchSums batch) {
  for (Sums& sums : batch.running) running.add({std::move(sums)});
  if (batch.held) held.add(std::move(*batch.held));
}

void run_batches(PathWork& work, Ledger& ledger, const Course& course, Communicator& ranks, RankReport& mine) {
  BatchLoop(work, ledger, course, ranks, mine).run();
}

}  // namespace pathfold
