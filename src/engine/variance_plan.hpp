// Runs the pilots of src/variance for a plan, and makes the kernel that their decisions give.
#pragma once

#include "engine/plan.hpp"
#include "exec/communicator.hpp"
#include "variance/shifts.hpp"
#include "variance/sobol_draws.hpp"
#include "variance/subject.hpp"
#include "variance/tuning.hpp"

namespace pathfold {

// With the job's antithetic pairs and Sobol points, and the plan's derived outputs. Throws InputError past a limit.
Kernel lower_as_sampled(const Job& job, const Program& program, const Plan& plan, BridgeFill fill = BridgeFill::sobol);

// Runs the pilots on this rank's CPU.
Tuning find_tuning(const Job& job, const Plan& plan, int threads, Search search = Search::thorough);

// Every rank calls it, and gets the root's.
void share_tunings(std::span<Tuning> tunings, Communicator& ranks);

// The subject's program with the controls and shifts, and still with plain draws.
Program tuned_program(const Subject& subject, const Tuning& tuning);

// The root runs the pilots and decides for all, since the ranks' processors may round differently.
Tuning agree_on_tuning(const Job& job, const Plan& plan, const Backend& backend, Communicator& ranks);

// The plan with what the pilots decided in its kernel. Its outputs and chunks stay as they are.
// Nothing if the kernel is the same.
std::optional<Plan> tuned_plan(const Job& job, const Plan& untuned, const Tuning& tuning);

}  // namespace pathfold
