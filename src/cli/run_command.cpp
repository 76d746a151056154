// `pathfold run`
#include <fmt/core.h>

#include <optional>
#include <utility>

#include "cli/backend_choice.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/planning.hpp"
#include "cli/progress.hpp"
#include "cli/run_file.hpp"
#include "cli/version.hpp"
#include "core/bytes.hpp"
#include "core/errors.hpp"
#include "core/threads.hpp"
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
LoadedJob load_on_all_ranks(const Options& options, Communicator& ranks) {
  LoadedJob loaded;
  on_root(ranks, [&] { loaded = load_named_job(options); });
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
      file.note_if_unprotected();
      if (!options.quiet) display.update(progress);
    };
    return price_and_study(job, plan, backend, ranks, {show, file.checkpoints()});
  } catch (const AgreedFailure& failure) {
    if (failure.status() != kExitStopped) throw;
    // A stop is no error, and is not reported as one.
    if (ranks.is_root()) print_message(failure.what());
    throw AgreedFailure({kExitStopped, ""});
  }
}

}  // namespace

void run_command(const Options& options, Communicator& ranks, std::chrono::steady_clock::time_point started) {
  LoadedJob loaded = load_on_all_ranks(options, ranks);
  JobPlan plan;
  on_every_rank(ranks, [&] { plan = plan_loaded_job(loaded, default_thread_count(ranks.local_size())); });
  std::optional<OutputFile> output;
  std::optional<OutputLock> lock;
  on_root(ranks, [&] {
    print_omissions(loaded.omissions, options.quiet);
    output = open_output(options, loaded.job, plan);
    if (!output->is_discarded()) lock.emplace(output->path());
  });
  const std::unique_ptr<Backend> backend = choose_backend(options, ranks);

  RunRecord record{std::move(loaded.input), {}, build_version(), build_commit()};
  record.left_out = std::move(loaded.omissions.rows);
  RunFile file(options, std::move(output), std::move(record), loaded.job.simulation.checkpoint_seconds,
               backend->device(), ranks, started);
  std::optional<Results> results = simulate_with_progress(options, loaded.job, plan, *backend, ranks, file);
  const DeferredTermination while_saving;
  on_root(ranks, [&] { file.save_and_print(std::move(results.value())); });
}

}  // namespace pathfold
