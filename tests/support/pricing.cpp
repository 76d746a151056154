#include "support/pricing.hpp"

#include <cmath>
#include <map>
#include <memory>

#include "cpu/cpu_backend.hpp"
#include "cuda/cuda_backend.hpp"
#include "scenarios/studies.hpp"

namespace pathfold::test {

Backend& backend(const std::string& name) {
  // Never destroyed: the CUDA runtime may be gone before a static is.
  static auto& made = *new std::map<std::string, std::unique_ptr<Backend>>;
  std::unique_ptr<Backend>& one = made[name];
  if (!one) one = name == "cuda" ? make_cuda_backend(survey_gpu(0)) : make_cpu_backend(default_thread_count(1));
  return *one;
}

Job job_of(const std::string& toml, std::vector<std::string> settings) {
  return read_job({.name = "job.toml", .text = toml, .settings = std::move(settings)});
}

Results price(const Job& job, Backend& on) {
  Solo solo;
  const JobPlan plan = plan_job(job, 2);
  check_studies(job, 2);
  return price_and_study(job, plan, on, solo).value();
}

Results price(const std::string& toml, std::vector<std::string> settings, Backend& on) {
  return price(job_of(toml, std::move(settings)), on);
}

testing::AssertionResult agrees(const Estimate& estimate, double expected, double slack, double sigmas) {
  const bool holds = std::abs(estimate.mean - expected) <= sigmas * estimate.std_error + slack;
  return testing::AssertionResult(holds) << estimate.mean << " +- " << estimate.std_error << " against " << expected
                                         << ": " << (estimate.mean - expected) / estimate.std_error << " errors apart";
}

std::string reason_to_skip(const std::string& backend_name) {
  if (backend_name != "cuda") return "";
  const GpuSurvey survey = survey_gpu(0);
  return survey.status == GpuSurvey::Status::absent ? "no GPU: " + survey.reason : "";
}

void OnEachBackend::SetUp() {
  if (const std::string reason = reason_to_skip(GetParam()); !reason.empty()) GTEST_SKIP() << reason;
}

}  // namespace pathfold::test
