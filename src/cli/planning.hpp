// Plans a loaded job, without the bad rows that its book asks to skip.
#pragma once

#include "book/pricing.hpp"
#include "io/job_reader.hpp"

namespace pathfold {

inline JobPlan plan_loaded_job(LoadedJob& loaded, int threads) {
  while (true) {
    try {
      return plan_job(loaded.job, threads);
    } catch (const InputError& error) {
      leave_out_or_refuse(loaded, error.problems());
    }
  }
}

}  // namespace pathfold
