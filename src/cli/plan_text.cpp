#include "cli/plan_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cuda/cuda_backend.hpp"
#include "cuda/emitter.hpp"
#include "io/text_format.hpp"

namespace pathfold {
namespace {

std::string plan_line(std::string_view name, const std::string& value) {
  return fmt::format("  {:<8}{}\n", name, printable(value));
}

// "3 (2 asian, 1 vanilla)"
template <class Trades>
std::string trades_line(const Trades& trades) {
  std::map<std::string_view, u64> counts;
  for (const auto& trade : trades) ++counts[trade.type];
  std::string kinds;
  for (const auto& [type, count] : counts)
    kinds += fmt::format("{}{} {}", kinds.empty() ? "" : ", ", grouped(count), type);
  return plan_line("trades", fmt::format("{} ({})", grouped(trades.size()), kinds));
}

std::string lattice_line(const Job& job, std::span<const LatticeTask> tasks) {
  if (tasks.empty()) return "";
  return plan_line("lattice", fmt::format("{} of up to {}, {} precision", counted(tasks.size(), "trade"),
                                          counted(std::ranges::max(tasks, {}, &LatticeTask::steps).steps, "step"),
                                          name_of(lattice_precision(job))));
}

std::string simulation_lines(const Job& job, std::span<const double> times, bool is_exact, double cost,
                             std::string_view grid_name) {
  const Simulation& simulation = job.simulation;
  return plan_line("paths", fmt::format("{}, {} precision, seed {}", grouped(simulation.paths),
                                        name_of(simulation.precision), simulation.seed)) +
         plan_line("grid",
                   fmt::format("{}{} to {}, {}", grid_name, counted(times.size() - 1, "step"),
                               job.clock.describe(times.back()), is_exact ? "no step bias" : "with a step bias")) +
         plan_line("work", fmt::format("about {:.2g} operations a path, {:.2g} in all", cost,
                                       cost * static_cast<double>(simulation.paths)));
}

std::string data_text(int outputs, std::size_t numbers) {
  return fmt::format("{}, {} of tables", counted(outputs, "output"), counted(sizeof(double) * numbers, "byte"));
}

std::string fused_plan_text(const Job& job, const Plan& plan) {
  const std::string text = trades_line(job.trades) + lattice_line(job, lattice_tasks_of(job));
  if (is_lattice_only(job)) return text;
  const Kernel& kernel = plan.kernel;
  return text +
         plan_line("assets", fmt::format("{} of {} simulated, {} a step", plan.assets.size(), job.assets.size(),
                                         counted(plan.factors, "draw"))) +
         simulation_lines(job, plan.times, plan.exact, cost_per_path(kernel), "") +
         plan_line("kernel", counted(kernel.init.size() + kernel.step.size() + kernel.finish.size(), "instruction") +
                                 ", " + data_text(kernel.outputs, kernel.constants.size() + kernel.table.size()));
}

std::string book_plan_text(const Job& job, const BookPlan& plan) {
  const std::string text = trades_line(plan.trades) + lattice_line(job, plan.lattice_tasks);
  const RowProgram& program = plan.program;
  if (program.sets.empty()) return text;
  return text + simulation_lines(job, plan.times, plan.exact, plan.cost_per_path, "the longest has ") +
         plan_line("kernels", grouped(program.sets.size()) + ", with " +
                                  data_text(program.outputs, program.constants.size() + program.tables.size())) +
         plan_line("shared", fmt::format("{}, {}, {} a path", counted(plan.shared_markets, "market"),
                                         counted(plan.shared_loops, "loop"), counted(program.slots, "number")));
}

template <class Describe>
std::string each_set_text(const RowProgram& program, Describe describe) {
  std::string text;
  for (const RowSet& set : program.sets) {
    text += fmt::format("{}// Stage {}: {}, {}\n{}", text.empty() ? "" : "\n", set.stage + 1,
                        counted(set.rows.size(), "row"), set.stores ? "stored" : "summed", describe(set));
  }
  return text;
}

}  // namespace

std::string plan_text(const Job& job, const JobPlan& plan) {
  const auto* book = std::get_if<BookPlan>(&plan);
  return book != nullptr ? book_plan_text(job, *book) : fused_plan_text(job, std::get<Plan>(plan));
}

std::string program_text(const Job& job, const JobPlan& plan) {
  if (const auto* book = std::get_if<BookPlan>(&plan)) {
    return each_set_text(book->program, [](const RowSet& set) { return listing(set.kernel); });
  }
  return is_lattice_only(job) ? "" : listing(std::get<Plan>(plan).kernel);
}

std::string cuda_text(const Job& job, const JobPlan& plan) {
  const Precision precision = job.simulation.precision;
  if (const auto* book = std::get_if<BookPlan>(&plan)) {
    return each_set_text(book->program, [&](const RowSet& set) { return emit_row_kernel(set, precision); });
  }
  return is_lattice_only(job) ? "" : cuda_source(std::get<Plan>(plan).kernel, precision);
}

}  // namespace pathfold
