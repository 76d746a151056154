// What `check` and `explain` say about a plan.
#pragma once

#include <string>

#include "book/pricing.hpp"

namespace pathfold {

std::string plan_text(const Job& job, const JobPlan& plan);
// Empty if the job needs no paths.
std::string program_text(const Job& job, const JobPlan& plan);
std::string cuda_text(const Job& job, const JobPlan& plan);

}  // namespace pathfold
