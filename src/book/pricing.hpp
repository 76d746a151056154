// The way in for any job: a few trades get one fused kernel, and many are run as a book.
#pragma once

#include <variant>

#include "book/book_plan.hpp"
#include "engine/simulate.hpp"

namespace pathfold {

using JobPlan = std::variant<Plan, BookPlan>;

// Needs no GPU. Throws InputError for what only shows here: missing fixings, or a job past a size limit.
JobPlan plan_job(const Job& job, int threads);
// With a book's Greeks, which a run plans after its pilots. Throws InputError for those that a trade cannot have.
JobPlan plan_to_inspect(const Job& job, JobPlan plan, int threads);

// As `simulate`.
std::optional<Results> price_job(const Job& job, const JobPlan& plan, Backend& backend, Communicator& ranks,
                                 const RunHooks& hooks = {});

}  // namespace pathfold
