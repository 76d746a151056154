// Plans a loaded job, without the bad rows that its book asks to skip.
#pragma once

#include "io/job_reader.hpp"
#include "scenarios/studies.hpp"

namespace pathfold {

inline JobPlan plan_loaded_job(LoadedJob& loaded, int threads, std::string* studies_text = nullptr) {
  while (true) {
    try {
      JobPlan plan = plan_job(loaded.job, threads);
      const std::string text = check_studies(loaded.job, threads);
      if (studies_text != nullptr) *studies_text = text;
      return plan;
    } catch (const InputError& error) {
      leave_out_or_refuse(loaded, error.problems());
    }
  }
}

}  // namespace pathfold
