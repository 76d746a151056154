// A run keeps sums, not paths.
#include "tests/cli/program.hpp"

namespace pathfold::test {
namespace {

using Memory = ProgramTest;

TEST_F(Memory, DoesNotGrowWithThePathCount) {
  const auto peak_for = [&](const std::string& paths) {
    const Finished run = pathfold(on_cpu() + Words{"--threads", "2", "-o", paths + ".h5", "--set",
                                                   "trade.asian.fixings=1", "--set", "simulation.paths=" + paths});
    EXPECT_EQ(run.status, 0) << run.err;
    return run.peak_kilobytes;
  };
  const long few = peak_for("1e5");
  EXPECT_GT(few, 1000);
  // One bit for each path would be 25 MB.
  EXPECT_LT(peak_for("2e8"), few + 4000);
}

}  // namespace
}  // namespace pathfold::test
