// A book with early exercise: trains the policy of each such trade, and then prices the book with them.
#pragma once

#include "book/book_plan.hpp"
#include "engine/simulate.hpp"

namespace pathfold {

// The policies of `count` jobs, each from job_of_one. Every rank calls it and gets them all.
std::vector<ExercisePolicy> train_each(std::size_t count, const std::function<Job(std::size_t)>& job_at,
                                       Backend& backend, Communicator& ranks);

// As simulate_and_measure_book, for a plan with untrained trades.
std::optional<Results> train_and_simulate_book(const Job& job, const BookPlan& plan, Backend& backend,
                                               Communicator& ranks, const RunHooks& hooks);

}  // namespace pathfold
