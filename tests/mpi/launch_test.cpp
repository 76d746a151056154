// Which environments mean MPI, a single process, or a mistake.
#include "mpi/launch.hpp"

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "core/errors.hpp"

namespace pathfold {
namespace {

Launch launch_with(const std::map<std::string, std::string>& variables) {
  return detect_launch(
      [&](const char* name) { return variables.contains(name) ? variables.at(name).c_str() : nullptr; });
}

TEST(Launch, AProcessOnItsOwnSkipsMpi) {
  EXPECT_FALSE(launch_with({}).use_mpi);
  EXPECT_FALSE(launch_with({{"OMPI_COMM_WORLD_SIZE", "1"}, {"PMIX_RANK", "0"}}).use_mpi);
  EXPECT_FALSE(launch_with({{"SLURM_STEP_NUM_TASKS", "1"}}).use_mpi);
}

TEST(Launch, ABatchScriptIsOneProcessWhateverItAskedFor) {
  EXPECT_FALSE(launch_with({{"SLURM_JOB_ID", "7"}, {"SLURM_NTASKS", "8"}, {"SLURM_PROCID", "0"}}).use_mpi);
}

TEST(Launch, MpirunCountsItsRanksAndNotSlurmsDaemons) {
  const Launch launch =
      launch_with({{"OMPI_COMM_WORLD_SIZE", "4"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"}, {"SLURM_STEP_NUM_TASKS", "1"}});
  EXPECT_TRUE(launch.use_mpi);
  EXPECT_EQ(launch.ranks, 4);
  EXPECT_FALSE(launch.one_node);
  EXPECT_TRUE(launch_with({{"OMPI_COMM_WORLD_SIZE", "4"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}}).one_node);
}

TEST(Launch, OtherLaunchersUseMpi) {
  EXPECT_TRUE(launch_with({{"PMIX_RANK", "2"}, {"SLURM_STEP_NUM_TASKS", "4"}}).use_mpi);
  EXPECT_TRUE(launch_with({{"PMIX_RANK", "0"}}).use_mpi);
  EXPECT_TRUE(launch_with({{"PMI_SIZE", "3"}}).use_mpi);
}

TEST(Launch, SeveralTasksWithoutMpiAreRefused) {
  EXPECT_THROW(launch_with({{"SLURM_STEP_NUM_TASKS", "4"}, {"SLURM_PROCID", "0"}}), InputError);
}

TEST(Launch, OnlyTheTaskWithTheTerminalMayWorkAlone) {
  EXPECT_FALSE(launch_with({{"SLURM_STEP_NUM_TASKS", "4"}, {"SLURM_PTY_PORT", "1"}, {"SLURM_PROCID", "0"}}).use_mpi);
  EXPECT_THROW(launch_with({{"SLURM_STEP_NUM_TASKS", "4"}, {"SLURM_PTY_PORT", "1"}, {"SLURM_PROCID", "1"}}),
               InputError);
}

}  // namespace
}  // namespace pathfold
