// Each way to fail ends with the right status and one clear message, and harms no file.
#include "core/files.hpp"
#include "tests/cli/program.hpp"

namespace pathfold::test {
namespace {

class Failures : public ProgramTest {
 protected:
  static void expect_once(const Finished& run, int status, const std::string& message) {
    EXPECT_EQ(run.status, status) << run.err;
    EXPECT_EQ(occurrences(run.err, message), 1) << run.err;
  }

  // A run that would not end, unless it is refused beforehand.
  static Words endless() { return on_cpu() + Words{"--set", "simulation.paths=1e15"}; }
};

TEST_F(Failures, EachProblemOfAJobIsListedOnceOnAnyRanks) {
  const Words command = on_cpu() + Words{"--set", "asset.A.vol=-0.2", "--set", "simulation.sead=1"};
  for (const Finished& run : {pathfold(command), mpirun(3, command)}) {
    expect_once(run, 2, "asset.A.vol: ");
    expect_once(run, 2, "simulation.sead: ");
    EXPECT_EQ(run.out, "");
  }
  EXPECT_EQ(folder_.names(), Words{"job.toml"});
}

TEST_F(Failures, BadCommandLines) {
  expect_once(pathfold({}), 2, "expected a command");
  expect_once(pathfold({"rum", "job.toml"}), 2, "found 'rum'");
  expect_once(pathfold({"run"}), 2, "JOB is required");
  expect_once(pathfold({"run", "none.toml"}), 2, "No such file");
  expect_once(pathfold({"run", "job.toml", "--threads", "0"}), 2, "expected a whole number from 1");
  expect_once(pathfold({"run", "job.toml", "--json", "--csv"}), 2, "excludes");
  expect_once(pathfold({"run", "job.toml", "-o", "./job.toml"}), 2, "is the job file");
  expect_once(pathfold({"show", "job.toml"}), 2, "is not an HDF5 file");
  expect_once(mpirun(3, {"run", "job.toml", "--backend", "tpu"}), 2, "expected auto, cuda or cpu");
}

TEST_F(Failures, MessagesCarryNoControlCharacters) {
  expect_once(pathfold({"show", "\x1b[2J.h5"}), 2, "error: \\x1b[2J.h5");
}

TEST_F(Failures, AMissingGpuIsReportedOnceWithTheRanksThatLackIt) {
  const Words without_gpu = Words{"env", "CUDA_VISIBLE_DEVICES=", program()} + endless() + Words{"--backend", "cuda"};
  expect_once(start(local_mpirun() + Words{"-n", "3"} + without_gpu), 1, "error: cannot use a GPU");
  expect_once(start(local_mpirun() + Words{"-n", "2", program()} + endless() + Words{":", "-n", "1"} + without_gpu), 1,
              "error: rank 2 on " + host_name() + ": cannot use a GPU");
}

TEST_F(Failures, RanksWithOtherBuildsOrInputsAreRefused) {
  const Words first = local_mpirun() + Words{"-n", "1", program()} + endless() + Words{":", "-n", "1"};
  expect_once(start(first + Words{program()} + endless() + Words{"--set", "simulation.seed=2"}), 2,
              "the ranks were given different jobs");
  // The same version and commit, as after a change of flags.
  folder_.write("other", read_file(program()) + "\n");
  std::filesystem::permissions(folder_ / "other", std::filesystem::perms::owner_all);
  expect_once(start(first + Words{"./other"} + endless()), 1, "the ranks run different builds");
}

TEST_F(Failures, APathThatIsNotFiniteEndsAllRanks) {
  expect_once(mpirun(2, endless() + Words{"--set", "asset.A.spot=1e38", "--set", "asset.A.vol=1", "--set",
                                          "simulation.precision=single"}),
              1, "error: ");
  EXPECT_EQ(folder_.names(), Words{"job.toml"});
}

TEST_F(Failures, AnUnwritableOutputIsFoundBeforeTheSimulation) {
  expect_once(mpirun(2, endless() + Words{"-o", "missing/r.h5"}), 1, "cannot write missing/r.h5: No such file");
  expect_once(start(Words{"prlimit", "--fsize=500", program()} + endless()), 1, "file size limit");
}

TEST_F(Failures, AWriteThatStopsAnywhereKeepsTheOldFileAndPrintsThePrices) {
  ASSERT_EQ(pathfold(on_cpu()).status, 0);
  const std::string old = read_file(folder_ / "job.h5");
  for (std::size_t limit = old.size() - 1; limit > 4000; limit -= std::min(limit, old.size() / 7)) {
    const Finished run = start(Words{"prlimit", "--fsize=" + std::to_string(limit), program()} + on_cpu());
    expect_once(run, 1, "cannot write job.h5: File too large");
    EXPECT_THAT(run.out, testing::HasSubstr("portfolio"));
    EXPECT_EQ(folder_.names(), (Words{"job.h5", "job.toml"}));
    EXPECT_EQ(read_file(folder_ / "job.h5"), old);
  }
}

TEST_F(Failures, AFullDiskIsAnError) {
  std::filesystem::create_directory(folder_ / "disk");
  const Words on_small_disk{"unshare", "--mount", "sh", "-c", R"(mount -t tmpfs -o size=32k none disk && "$@" )", "sh"};
  if (start(on_small_disk + Words{"true"}).status != 0) GTEST_SKIP() << "mounting a small disk needs root";
  expect_once(start(on_small_disk + Words{program()} + on_cpu() + Words{"-o", "disk/r.h5"}), 1,
              "cannot write disk/r.h5: No space left on device");
}

TEST_F(Failures, ResultsThatCannotBePrintedAreAnErrorButAreStored) {
  expect_once(start(Words{"sh", "-c", R"("$@" >/dev/full)", "sh", program()} + on_cpu()), 1,
              "cannot write to standard output");
  EXPECT_EQ(pathfold({"show", "job.h5"}).status, 0);
}

}  // namespace
}  // namespace pathfold::test
