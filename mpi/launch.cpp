#include "mpi/launch.hpp"

#include <fmt/core.h>

#include <charconv>
#include <string_view>

#include "core/errors.hpp"

namespace pathfold {

Launch detect_launch(const Environment& environment) {
  const auto is_set = [&](const char* name) { return environment(name) != nullptr; };
  const auto number = [&](const char* name) -> std::optional<int> {
    const char* found = environment(name);
    const std::string_view text = found != nullptr ? found : "";
    int value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return std::nullopt;
    return value;
  };

  // Under mpirun, Slurm's variables describe mpirun's own daemons, so these come first.
  if (const auto ranks = number("OMPI_COMM_WORLD_SIZE")) {
    return {*ranks > 1, ranks, number("OMPI_COMM_WORLD_LOCAL_SIZE") == ranks};
  }
  if (const auto ranks = number("PMI_SIZE")) return {*ranks > 1, ranks};

  // Only srun sets this one. A batch script has SLURM_NTASKS too, but is a single process.
  const auto tasks = number("SLURM_STEP_NUM_TASKS");
  const bool is_interactive_shell = is_set("SLURM_PTY_PORT") && number("SLURM_PROCID") == 0;
  if (is_set("PMIX_RANK") || is_set("PMI_RANK")) return {tasks != 1, tasks};
  if (tasks.value_or(1) == 1 || is_interactive_shell) return {};
  throw InputError({}, fmt::format("srun started {} tasks without MPI, so each would run the whole job. Use `srun "
                                   "--mpi=pmix` or mpirun; or give --alone if each task has a job of its own.",
                                   *tasks));
}

}  // namespace pathfold
