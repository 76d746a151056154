#include "book/pricing.hpp"

#include "accuracy/measured_run.hpp"
#include "book/greek_plan.hpp"
#include "book/measured_book.hpp"
#include "book/train_book.hpp"
#include "engine/exercise_run.hpp"

namespace pathfold {

JobPlan plan_job(const Job& job, int threads) {
  check_multilevel(job, is_book(job));
  if (is_book(job)) return plan_book(job, threads);
  Plan plan = make_plan(job);
  check_exercise(job);
  return plan;
}

JobPlan plan_to_inspect(const Job& job, JobPlan plan, int threads) {
  auto* book = std::get_if<BookPlan>(&plan);
  if (book != nullptr && book->untrained.empty()) *book = with_greeks(job, std::move(*book), threads);
  return plan;
}

std::optional<Results> price_job(const Job& job, const JobPlan& plan, Backend& backend, Communicator& ranks,
                                 const RunHooks& hooks) {
  if (const auto* book = std::get_if<BookPlan>(&plan)) {
    const auto run = book->untrained.empty() ? simulate_and_measure_book : train_and_simulate_book;
    return run(job, *book, backend, ranks, hooks);
  }
  return simulate_and_measure(job, std::get<Plan>(plan), backend, ranks, hooks);
}

}  // namespace pathfold
