#include "book/train_book.hpp"

#include <map>
#include <utility>

#include "book/measured_book.hpp"
#include "book/solo_job.hpp"
#include "core/stopwatch.hpp"
#include "core/threads.hpp"
#include "engine/exercise_run.hpp"
#include "engine/exercise_training.hpp"

namespace pathfold {
namespace {

using Policies = std::map<std::size_t, ExercisePolicy>;

class BookWithPolicies final : public Book {
 public:
  BookWithPolicies(std::shared_ptr<const Book> book, Policies by_row)
      : book_(std::move(book)), by_row_(std::move(by_row)) {}

  std::size_t size() const override { return book_->size(); }
  Trade trade(std::size_t row) const override {
    Trade trade = book_->trade(row);
    if (const auto found = by_row_.find(row); found != by_row_.end()) trade.contract.exercise.policy = found->second;
    return trade;
  }

 private:
  std::shared_ptr<const Book> book_;
  Policies by_row_;
};

Job job_to_train(SoloJob& solo, std::size_t trade) {
  const Job& job = solo.of(trade);
  return job_of_one(job, job.trades[0]);
}

Policies train_trades(const Job& job, std::span<const std::size_t> trades, Backend& backend, Communicator& ranks) {
  SoloJob solo(job);
  Training training = train_each(
      trades.size(), [&](std::size_t i) { return job_to_train(solo, trades[i]); }, backend, ranks);
  Policies policies;
  for (std::size_t i = 0; i < trades.size(); ++i) policies[trades[i]] = std::move(training.policies[i]);
  return policies;
}

Job with_policies(Job job, Policies policies) {
  Policies by_row;
  for (auto& [trade, policy] : policies) {
    (trade < job.trades.size() ? job.trades[trade].contract.exercise.policy : by_row[trade - job.trades.size()]) =
        std::move(policy);
  }
  if (job.book) job.book = std::make_shared<BookWithPolicies>(job.book, std::move(by_row));
  return job;
}

}  // namespace

std::optional<Results> train_and_simulate_book(const Job& job, const BookPlan& plan, Backend& backend,
                                               Communicator& ranks, const RunHooks& hooks) {
  const Stopwatch training;
  const Job trained = with_policies(job, train_trades(job, plan.untrained, backend, ranks));
  const double training_seconds = training.seconds();
  std::optional<Results> results = simulate_and_measure_book(
      trained, plan_book(trained, default_thread_count(ranks.local_size())), backend, ranks, hooks);

  const Stopwatch bounding;
  SoloJob solo(trained);
  for (const std::size_t trade : plan.untrained) {
    const Job one = job_to_train(solo, trade);
    add_dual_bound(one, backend, ranks, results ? &results->trades[trade] : nullptr);
    // The rules of a book's rows would outweigh all else in the results.
    if (results && trade < job.trades.size()) results->trades[trade].exercise_rule = rule_entries(one);
  }
  if (results) results->simulate_seconds += training_seconds + bounding.seconds();
  return results;
}

}  // namespace pathfold
