// A run with every error measured: it chooses the grid or the levels, simulates, and adds step bias and rounding.
#pragma once

#include "engine/simulate.hpp"

namespace pathfold {

// Throws InputError if the job asks for levels and cannot have them.
void check_multilevel(const Job& job, bool is_book);

// As `simulate`. The results may be on a finer grid than the plan's.
std::optional<Results> simulate_and_measure(const Job& job, const Plan& plan, Backend& backend, Communicator& ranks,
                                            const RunHooks& hooks = {});

}  // namespace pathfold
