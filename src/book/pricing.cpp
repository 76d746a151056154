#include "book/pricing.hpp"

#include "book/simulate_book.hpp"
#include "book/train_book.hpp"
#include "engine/exercise_run.hpp"

namespace pathfold {

JobPlan plan_job(const Job& job, int threads) {
  if (is_book(job)) return plan_book(job, threads);
  Plan plan = make_plan(job);
  check_exercise(job);
  return plan;
}

std::optional<Results> price_job(const Job& job, const JobPlan& plan, Backend& backend, Communicator& ranks,
                                 const std::function<void(const Progress&)>& on_progress) {
  if (const auto* book = std::get_if<BookPlan>(&plan)) {
    if (!book->untrained.empty()) return train_and_simulate_book(job, *book, backend, ranks, on_progress);
    return simulate_book(job, *book, backend, ranks, on_progress);
  }
  return simulate(job, std::get<Plan>(plan), backend, ranks, on_progress);
}

}  // namespace pathfold
