#include "book/pricing.hpp"

#include "accuracy/measured_run.hpp"
#include "book/measured_book.hpp"
#include "book/train_book.hpp"
#include "engine/exercise_run.hpp"
#include "engine/lattice_trades.hpp"

namespace pathfold {

JobPlan plan_job(const Job& job, int threads) {
  check_multilevel(job, is_book(job));
  if (is_book(job) && !job.book && !job.simulation.greeks.empty() && !is_lattice_only(job)) {
    throw InputError(job.simulation.place,
                     "greeks are not supported for so many simulated trades that they run as a book; expected at most "
                     "32 trades");
  }
  if (is_book(job)) return plan_book(job, threads);
  Plan plan = make_plan(job);
  check_exercise(job);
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
