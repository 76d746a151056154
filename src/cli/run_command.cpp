// `pathfold run` and `pathfold merge`
#include <fmt/core.h>

#include <functional>
#include <optional>
#include <utility>

#include "cli/backend_choice.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/parts.hpp"
#include "cli/planning.hpp"
#include "cli/printing.hpp"
#include "cli/progress.hpp"
#include "cli/run_file.hpp"
#include "cli/version.hpp"
#include "core/bytes.hpp"
#include "core/errors.hpp"
#include "core/threads.hpp"
#include "engine/lattice_trades.hpp"
#include "io/output_file.hpp"
#include "io/output_lock.hpp"
#include "mpi/agreement.hpp"

namespace pathfold {
namespace {

JobInput broadcast_input(Communicator& ranks, const JobInput& input) {
  std::string bytes = pack(input.name, input.text, input.settings, input.files.size());
  for (const auto& [name, content] : input.files) bytes += pack(name, content);

  ByteReader reader(ranks.broadcast(std::move(bytes)));
  JobInput shared;
  reader.read(shared.name, shared.text, shared.settings);
  for (auto count = reader.next<std::size_t>(); count > 0; --count) {
    const auto name = reader.next<std::string>();
    reader.read(shared.files[name]);
  }
  return shared;
}

// Only the root touches the disk.
LoadedJob load_on_all_ranks(const std::function<LoadedJob()>& load, Communicator& ranks) {
  LoadedJob loaded;
  on_root(ranks, [&] { loaded = load(); });
  if (ranks.size() == 1) return loaded;
  JobInput input = broadcast_input(ranks, loaded.input);
  on_every_rank(ranks, [&] {
    if (!ranks.is_root()) loaded = load_stored_job(std::move(input));
  });
  return loaded;
}

// Of the arrays whose size is known before the run.
u64 least_file_bytes(const Job& job, const JobPlan& any_plan) {
  if (const auto* book = std::get_if<BookPlan>(&any_plan)) return sizeof(Estimate) * book->trades.size();
  const Plan& plan = std::get<Plan>(any_plan);
  const u64 sampled =
      std::min(job.simulation.sample_paths, job.simulation.paths) * plan.times.size() * plan.assets.size();
  return sizeof(double) * (sampled + static_cast<u64>(plan.kernel.outputs) * kOutputWords);
}

OutputFile open_output(const Options& options, const Job& job, const JobPlan& plan) {
  std::error_code either_is_missing;
  if (std::filesystem::equivalent(options.input, options.output, either_is_missing)) {
    throw InputError({options.output}, "is the job file; expected another name for the results (-o)");
  }
  return {options.output, least_file_bytes(job, plan)};
}

std::optional<Results> simulate_with_progress(const Options& options, const Job& job, const JobPlan& plan,
                                              Backend& backend, Communicator& ranks, RunFile& file) {
  try {
    ProgressDisplay display(job.simulation.precision, message_terminal_width, print_raw_message);
    const auto show = [&](const Progress& progress) {
      if (!options.quiet) display.update(progress);
    };
    RunHooks hooks(show, file.checkpoints());
    hooks.part = {options.part - 1, options.parts};
    return price_and_study(job, plan, backend, ranks, hooks);
  } catch (const AgreedFailure& failure) {
    if (failure.status() != kExitStopped) throw;
    // A stop is no error, and is not reported as one.
    if (ranks.is_root()) print_message(failure.what());
    throw AgreedFailure({kExitStopped, ""});
  }
}

void require_divisible(const Job& job, const JobPlan& plan) {
  if (job.simulation.variance.target.is_set()) {
    throw InputError(job.simulation.place,
                     "--part does not work with target_error, which needs all paths so far to decide when to stop; "
                     "expected a job with `paths` alone");
  }
  const auto* book = std::get_if<BookPlan>(&plan);
  if (book != nullptr ? book->program.sets.empty() : is_lattice_only(job))
    throw InputError({}, "--part divides paths, and this job simulates none; expected a run without --part");
}

void price_and_save(const Options& options, const std::function<LoadedJob()>& load, Communicator& ranks,
                    std::chrono::steady_clock::time_point started) {
  // A library that MPI has loaded may have taken the signal since.
  catch_warning_signal();
  const ThreadLimit limit(options.threads.value_or(0));
  LoadedJob loaded = load_on_all_ranks(load, ranks);
  JobPlan plan;
  on_every_rank(ranks, [&] {
    plan = plan_loaded_job(loaded, default_thread_count(ranks.local_size()));
    if (options.parts > 1) require_divisible(loaded.job, plan);
  });
  std::optional<OutputFile> output;
  std::optional<OutputLock> lock;
  on_root(ranks, [&] {
    print_omissions(loaded.omissions);
    output = open_output(options, loaded.job, plan);
    if (!output->is_discarded()) lock.emplace(output->path());
  });
  const std::unique_ptr<Backend> backend = choose_backend(options, ranks);

  RunRecord record{std::move(loaded.input), {}, build_version(), build_commit()};
  record.left_out = std::move(loaded.omissions.rows);
  RunFile file(options, std::move(output), std::move(record), loaded.job.simulation, backend->device(), ranks, started);
  std::optional<Results> results = simulate_with_progress(options, loaded.job, plan, *backend, ranks, file);
  const DeferredTermination while_saving;
  on_root(ranks, [&] { file.save_and_print(std::move(results.value())); });
}

}  // namespace

void run_command(const Options& options, Communicator& ranks, std::chrono::steady_clock::time_point started) {
  price_and_save(
      options, [&] { return load_named_job(options); }, ranks, started);
}

// It is a run of the parts' job that continues them all. So it also does whatever a run does besides its paths.
void merge_command(Options options, Communicator& ranks, std::chrono::steady_clock::time_point started) {
  JobInput input;
  on_root(ranks, [&] {
    options.parts_to_merge = parts_in_order(options.parts_to_merge);
    RunRecord first = read_results(options.parts_to_merge.front(), ResultsPart::everything);
    options.backend = first.backend() == "cuda" ? BackendRequest::cuda : BackendRequest::cpu;
    input = std::move(first.input);
    options.input = input.name;
    if (options.output.empty()) options.output = default_output(options);
  });
  ByteReader(ranks.broadcast(pack(options.backend))).read(options.backend);
  on_every_rank(ranks, [&] {
    if (options.backend != BackendRequest::cuda) return;
    if (const GpuSurvey gpu = survey_gpu(ranks.local_rank()); gpu.status != GpuSurvey::Status::usable)
      throw RunError("parts that ran on a GPU are merged on one of their architecture, but " + gpu.reason);
  });
  price_and_save(
      options, [&] { return load_stored_job(std::move(input)); }, ranks, started);
}

}  // namespace pathfold
