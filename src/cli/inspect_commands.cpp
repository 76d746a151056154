// `pathfold check`, `explain` and `show`: the commands that simulate nothing.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cuda/cuda_backend.hpp"
#include "engine/lattice_trades.hpp"
#include "engine/plan.hpp"
#include "io/report.hpp"
#include "io/text_format.hpp"

namespace pathfold {
namespace {

// "3 (2 asian, 1 vanilla)"
std::string trade_census(const Job& job) {
  std::map<std::string_view, u64> counts;
  for (const Trade& trade : job.trades) ++counts[trade.type];
  std::string kinds;
  for (const auto& [type, count] : counts)
    kinds += fmt::format("{}{} {}", kinds.empty() ? "" : ", ", grouped(count), type);
  return fmt::format("{} ({})", grouped(job.trades.size()), kinds);
}

std::string plan_text(const Job& job, const Plan& plan) {
  const Simulation& simulation = job.simulation;
  const Kernel& kernel = plan.kernel;
  const double cost = cost_per_path(kernel);
  std::string text;
  const auto line = [&](std::string_view name, const std::string& value) {
    text += fmt::format("  {:<8}{}\n", name, printable(value));
  };
  line("trades", trade_census(job));
  if (const std::vector<LatticeTask> tasks = lattice_tasks_of(job); !tasks.empty()) {
    line("lattice", fmt::format("{} of up to {}, {} precision", counted(tasks.size(), "trade"),
                                counted(std::ranges::max(tasks, {}, &LatticeTask::steps).steps, "step"),
                                name_of(lattice_precision(job))));
  }
  if (is_lattice_only(job)) return text;
  line("assets", fmt::format("{} of {} simulated, {} a step", plan.assets.size(), job.assets.size(),
                             counted(plan.factors, "draw")));
  line("paths", fmt::format("{}, {} precision, seed {}", grouped(simulation.paths), name_of(simulation.precision),
                            simulation.seed));
  line("grid", fmt::format("{} to {}, {}", counted(plan.times.size() - 1, "step"),
                           job.clock.describe(plan.times.back()), plan.exact ? "no step bias" : "with a step bias"));
  line("kernel", fmt::format("{}, {}, {} of tables",
                             counted(kernel.init.size() + kernel.step.size() + kernel.finish.size(), "instruction"),
                             counted(kernel.outputs, "output"),
                             counted(sizeof(double) * (kernel.constants.size() + kernel.table.size()), "byte")));
  line("work", fmt::format("about {:.2g} operations a path, {:.2g} in all", cost,
                           cost * static_cast<double>(simulation.paths)));
  return text;
}

}  // namespace

void check_command(const Options& options) {
  const LoadedJob loaded = load_job(options.input, options.settings);
  const Job& job = loaded.job;
  print_omissions(loaded.omissions, false);
  print_result(printable(options.input) + " is valid.\n" + plan_text(job, make_plan(job)));
}

void explain_command(const Options& options) {
  const Job job = load_job(options.input, options.settings).job;
  const Plan plan = make_plan(job);
  if (is_lattice_only(job)) {
    return print_result(options.cuda_only ? "// Binomial trades alone have no path program.\n"
                                          : "== Plan\n" + plan_text(job, plan));
  }
  const std::string source = cuda_source(plan.kernel, job.simulation.precision);
  print_result(options.cuda_only ? source
                                 : fmt::format("== Plan\n{}\n== Path program\n{}\n== CUDA source\n{}",
                                               plan_text(job, plan), listing(plan.kernel), source));
}

void show_command(const Options& options) {
  print_report(read_results(options.input, ResultsPart::estimates), options.format);
}

void print_omissions(const BookOmissions& omissions, bool is_quiet) {
  if (!is_quiet && !omissions.columns.empty())
    print_message(fmt::format("Columns of the book that are not used: {}", fmt::join(omissions.columns, ", ")));
  print_raw_message(left_out_report(omissions.rows));
}

void print_report(const RunRecord& record, ReportFormat format) {
  switch (format) {
    case ReportFormat::table: return print_result(table_report(record));
    case ReportFormat::json: return print_result(json_report(record));
    case ReportFormat::csv: return print_result(csv_report(record));
  }
}

}  // namespace pathfold
