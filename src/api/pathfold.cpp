#include "pathfold/pathfold.hpp"

#include <fmt/core.h>

#include <optional>

#include "api/summary.hpp"
#include "cli/planning.hpp"
#include "cli/version.hpp"
#include "core/errors.hpp"
#include "core/threads.hpp"
#include "cpu/cpu_backend.hpp"
#include "cuda/cuda_backend.hpp"
#include "io/job_files.hpp"
#include "io/output_file.hpp"

namespace pathfold {
namespace {

std::unique_ptr<Backend> backend_for(Hardware hardware, int threads) {
  if (hardware != Hardware::cpu) {
    const GpuSurvey survey = survey_gpu(0);
    if (survey.status == GpuSurvey::Status::usable) return make_cuda_backend(survey);
    if (survey.status != GpuSurvey::Status::absent || hardware == Hardware::cuda)
      throw RunError("cannot use a GPU: " + survey.reason);
  }
  return make_cpu_backend(threads);
}

PricedJob price_input(JobInput input, const PricingOptions& options) {
  const auto started = std::chrono::steady_clock::now();
  if (options.threads < 0) throw InputError({"threads"}, fmt::format("expected 0 or more, found {}", options.threads));
  std::error_code either_is_missing;
  if (std::filesystem::equivalent(input.name, options.output, either_is_missing))
    throw InputError({options.output.string()}, "is the job file; expected another name for the results");
  const ThreadLimit limit(options.threads);
  const int threads = options.threads > 0 ? options.threads : default_thread_count();
  LoadedJob loaded = load_job(std::move(input), FilePlaces{});
  const JobPlan plan = plan_loaded_job(loaded, threads);
  std::optional<OutputFile> output;
  if (!options.output.empty()) output.emplace(options.output, 0);

  Solo solo;
  Results results = price_and_study(loaded.job, plan, *backend_for(options.hardware, threads), solo).value();
  RunRecord record{std::move(loaded.input), std::move(results), build_version(), build_commit()};
  record.left_out = std::move(loaded.omissions.rows);
  if (output) output->save(record, started);
  return summary_of(record, loaded.omissions.columns);
}

PricedJob with_public_errors(const auto& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw BadJob(error.what());
  } catch (const RunError& error) {
    throw RunFailure(error.what());
  }
}

}  // namespace

PricedJob price_file(const std::filesystem::path& job, const PricingOptions& options) {
  return with_public_errors([&] { return price_input(read_job_file(job, options.settings), options); });
}

PricedJob price_text(const std::string& toml, const PricingOptions& options) {
  return with_public_errors([&] { return price_input({"job", toml, options.settings}, options); });
}

}  // namespace pathfold
