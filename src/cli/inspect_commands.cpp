// `pathfold check`, `explain` and `show`: the commands that simulate nothing.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/plan_text.hpp"
#include "cli/planning.hpp"
#include "cli/printing.hpp"
#include "core/threads.hpp"
#include "io/job_files.hpp"
#include "io/text_format.hpp"

namespace pathfold {

LoadedJob load_named_job(const Options& options) {
  return load_job(read_job_file(options.input, options.settings), {options.folder, options.files});
}

void check_command(const Options& options) {
  LoadedJob loaded = load_named_job(options);
  std::string studies;
  const JobPlan plan =
      plan_to_inspect(loaded.job, plan_loaded_job(loaded, default_thread_count(), &studies), default_thread_count());
  print_omissions(loaded.omissions);
  print_result(printable(options.input) + " is valid.\n" + plan_text(loaded.job, plan) + studies);
}

void explain_command(const Options& options) {
  LoadedJob loaded = load_named_job(options);
  const JobPlan plan =
      plan_to_inspect(loaded.job, plan_loaded_job(loaded, default_thread_count()), default_thread_count());
  const Job& job = loaded.job;
  const std::string source = cuda_text(job, plan);
  if (options.cuda_only)
    return print_result(source.empty() ? "// Binomial trades alone have no path program.\n" : source);
  print_result("== Plan\n" + plan_text(job, plan));
  if (!source.empty())
    print_result(fmt::format("\n== Path program\n{}\n== CUDA source\n{}", program_text(job, plan), source));
}

void show_command(const Options& options) {
  print_report(read_results(options.input, ResultsPart::estimates), options.format);
}

}  // namespace pathfold
