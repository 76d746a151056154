// `pathfold run`
#include <fmt/core.h>

#include <optional>
#include <utility>

#include "book/pricing.hpp"
#include "cli/backend_choice.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/planning.hpp"
#include "cli/progress.hpp"
#include "cli/version.hpp"
#include "core/bytes.hpp"
#include "core/errors.hpp"
#include "core/threads.hpp"
#include "io/output_file.hpp"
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
                                              Backend& backend, Communicator& ranks) {
  ProgressDisplay display(job.simulation.precision, message_terminal_width, print_raw_message);
  return price_job(job, plan, backend, ranks, [&](const Progress& progress) {
    if (!options.quiet) display.update(progress);
  });
}

void save_and_print(const Options& options, const OutputFile& output, RunRecord& record,
                    std::chrono::steady_clock::time_point started) {
  std::vector<std::filesystem::path> kept;
  record.total_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  try {
    kept = output.save(record, started);
  } catch (const RunError&) {
    // The prices may have taken hours.
    print_report(record, options.format);
    throw;
  }
  if (!options.quiet && !output.is_discarded()) {
    std::string note = "Wrote " + options.output;
    for (const std::filesystem::path& name : kept) note += "; the earlier file is now " + name.string();
    print_message(note);
  }
  print_report(record, options.format);
}

}  // namespace

void run_command(const Options& options, Communicator& ranks, std::chrono::steady_clock::time_point started) {
  LoadedJob loaded = load_on_all_ranks(options, ranks);
  JobPlan plan;
  on_every_rank(ranks, [&] { plan = plan_loaded_job(loaded, default_thread_count(ranks.local_size())); });
  std::optional<OutputFile> output;
  on_root(ranks, [&] {
    print_omissions(loaded.omissions, options.quiet);
    output = open_output(options, loaded.job, plan);
  });
  const std::unique_ptr<Backend> backend = choose_backend(options, ranks);

  std::optional<Results> results = simulate_with_progress(options, loaded.job, plan, *backend, ranks);
  on_root(ranks, [&] {
    RunRecord record{std::move(loaded.input), std::move(results.value()), build_version(), build_commit()};
    record.left_out = std::move(loaded.omissions.rows);
    save_and_print(options, output.value(), record, started);
  });
}

}  // namespace pathfold
