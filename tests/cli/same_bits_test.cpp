// Neither ranks nor threads change a bit of the results.
#include "io/results_file.hpp"
#include "support/mixed_book.hpp"
#include "support/pricing.hpp"
#include "tests/cli/program.hpp"

namespace pathfold::test {
namespace {

class SameBits : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (const std::string reason = reason_to_skip(GetParam()); !reason.empty()) GTEST_SKIP() << reason;
  }

  // Runs the job alone, and then with each count of ranks and threads.
  void expect_same_bits(const Words& settings, const std::vector<std::pair<int, int>>& shapes) const {
    const Words command = Words{"run", "job.toml", "--json", "--fresh", "--backend", GetParam()} + settings;
    const nlohmann::json alone = json_of(pathfold(command + Words{"--threads", "1"}));
    const Results stored_alone = stored();
    EXPECT_EQ(alone.at("run").at("backend"), GetParam());

    for (const auto& [ranks, threads] : shapes) {
      SCOPED_TRACE(testing::Message() << ranks << " ranks of " << threads << " threads");
      const nlohmann::json spread = json_of(mpirun(ranks, command + Words{"--threads", std::to_string(threads)}));
      EXPECT_EQ(spread.at("run").at("ranks"), ranks);
      EXPECT_EQ(spread.at("trades"), alone.at("trades"));
      EXPECT_EQ(spread.at("portfolio"), alone.at("portfolio"));

      const Results results = stored();
      EXPECT_EQ(results.accumulators.sums, stored_alone.accumulators.sums);
      u64 paths = 0;
      for (const RankReport& rank : results.ranks) paths += rank.paths;
      EXPECT_EQ(paths / (ranks_share_paths_ ? 1 : ranks), alone.at("run").at("paths"));
    }
  }

  Results stored() const { return read_results(folder_ / "job.h5", ResultsPart::everything).results; }

  bool ranks_share_paths_ = true;
};

TEST_P(SameBits, OnAnyRanksAndThreads) {
  expect_same_bits({}, {{1, 5}, {2, 1}, {3, 2}, {7, 1}});
  for (const RankReport& rank : stored().ranks) EXPECT_LT(rank.paths, 50021);
}

TEST_P(SameBits, InSinglePrecision) { expect_same_bits({"--set", "simulation.precision=single"}, {{1, 3}, {3, 1}}); }

TEST_P(SameBits, WithEveryWayToLessVariance) {
  expect_same_bits({"--set", "simulation.sampler=sobol", "--set", "simulation.antithetic=true", "--set",
                    "simulation.control_variate=true", "--set", "simulation.importance_sampling=true"},
                   {{3, 2}});
  EXPECT_TRUE(stored().accumulators.tuning.changes_kernel());
}

TEST_P(SameBits, WhenATargetErrorStopsTheRun) {
  expect_same_bits({"--set", "simulation.paths=1e9", "--set", "simulation.target_error={relative=0.01}"}, {{3, 2}});
  EXPECT_LT(stored().paths, 1e7);
  EXPECT_EQ(stored().target_met, true);
}

TEST_P(SameBits, WhenTheEngineChoosesStepsOrLevels) {
  folder_.write("job.toml", R"(
simulation = { paths = 3000 }
market = { rate = 0 }
asset.A = { model = "custom", spot = 100, state.S = { drift = "S", diffusion = "0.02 * S", scheme = "euler" } }
trade = [{ id = "a", type = "vanilla", option = "call", strike = 100, maturity = 1 }]
)");
  expect_same_bits({}, {{3, 2}});
  EXPECT_GT(stored().checks.refinement, 1);
  expect_same_bits(
      {"--set", "simulation.paths=1e9", "--set", "simulation.target_error=0.02", "--set", "simulation.multilevel=true"},
      {{3, 2}});
  EXPECT_EQ(stored().checks.multilevel, 1);
}

TEST_P(SameBits, WithFewerPathsThanRanks) { expect_same_bits({"--set", "simulation.paths=2"}, {{3, 2}}); }

// With few paths the ranks share out the rows, and with many the paths.
TEST_P(SameBits, ForABookOnAnyRanks) {
  folder_.write("job.toml", mixed_market() + "[book]\nfile = 'book.csv'\n");
  folder_.write("book.csv", mixed_book(300, "AH"));
  ranks_share_paths_ = false;
  expect_same_bits({"--set", "simulation.paths=1500", "--set", "simulation.steps_per_year=4"}, {{2, 2}, {7, 1}});
  folder_.write("book.csv", mixed_book(30, "AH"));
  ranks_share_paths_ = true;
  expect_same_bits({"--set", "simulation.paths=400001", "--set", "simulation.steps_per_year=4", "--set",
                    "simulation.precision=single"},
                   {{3, 1}});
}

// The Heston rows go through a fused group, and with it the ranks always share out the paths.
TEST_P(SameBits, ForTheGreeksOfABook) {
  folder_.write("job.toml", mixed_market() + "[book]\nfile = 'book.csv'\n");
  const Words greeks{"--set", "simulation.greeks=['delta','gamma','rho']", "--set", "simulation.steps_per_year=64"};
  folder_.write("book.csv", mixed_book(20, "A"));
  ranks_share_paths_ = false;
  expect_same_bits(greeks + Words{"--set", "simulation.paths=1500"}, {{3, 2}});
  folder_.write("book.csv", mixed_book(8, "AH"));
  ranks_share_paths_ = true;
  expect_same_bits(greeks + Words{"--set", "simulation.paths=70001"}, {{3, 2}});
}

TEST_P(SameBits, WithEarlyExercise) {
  const Words settings{"--set", "trade.call.option=put",
                       "--set", "trade.call.exercise=6",
                       "--set", "trade.call.dual_bound={paths = 600, inner_paths = 64}"};
  expect_same_bits(settings, {{1, 3}, {3, 1}});
  EXPECT_EQ(stored().trades.at(0).exercise_rule.size(), 5 * 11);
}

// Two ranks train one of these rules each, and share the third.
TEST_P(SameBits, ForABookWithEarlyExercise) {
  folder_.write("job.toml", std::string(kJob) + "[book]\nfile = 'book.csv'\n");
  folder_.write("book.csv",
                "id,type,option,strike,maturity,exercise\n"
                "a,vanilla,put,100,1,4\nb,vanilla,put,110,2,3\nc,vanilla,put,105,1,5\n");
  ranks_share_paths_ = false;
  expect_same_bits({"--set", "simulation.paths=1500"}, {{2, 1}});
}

INSTANTIATE_TEST_SUITE_P(Backends, SameBits, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace pathfold::test
