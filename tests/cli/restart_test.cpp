// A run that is stopped, killed or extended ends on the bits of an unbroken one, and never on another job's sums.
#include "tests/cli/restart.hpp"

#include <random>

#include "io/hdf5_file.hpp"
#include "io/output_lock.hpp"

namespace pathfold::test {
namespace {

using testing::HasSubstr;

class Restart : public RestartTest {};

TEST_P(Restart, ASignalledRunContinuesOnOtherRanks) {
  const u64 first = stop_with("TERM", 1);
  EXPECT_THAT(pathfold({"show", "job.h5"}).out, HasSubstr("These results are partial"));
  EXPECT_EQ(json_of(pathfold({"show", "job.h5", "--json"})).at("run").at("partial"), true);
  const u64 second = stop_with("USR1", 2);
  EXPECT_EQ(stored().resumed_paths, first);
  const u64 third = stop_with("INT", 1);
  EXPECT_EQ(stored().resumed_paths, second);
  expect_unbroken_bits(set("paths", third + 12345), 3, third);
  EXPECT_EQ(folder_.names(), (Words{"job.h5", "job.toml"}));
}

TEST_P(Restart, EachKindOfJobContinuesOnOtherRanks) {
  int ranks = 1;
  for_each_kind([&] {
    ranks = 3 - ranks;
    const u64 saved = stop_with("USR1", ranks);
    expect_unbroken_bits(set("paths", saved + 1280), 3 - ranks, saved);
  });
}

TEST_P(Restart, KillsAtRandomMomentsLoseNoCheckpoint) {
  std::mt19937 random(7);
  u64 saved = stop_with("TERM", 1);
  for (int kill = 0; kill < 6; ++kill) {
    const std::string seconds = std::to_string(std::uniform_real_distribution(0.01, 0.6)(random));
    const Words killer{"timeout", "--foreground", "--signal=KILL", seconds};
    EXPECT_NE(start(launcher(1 + kill % 3) + killer + endless_run()).status, 0);
    EXPECT_GE(stored().results.paths, saved);
    saved = stored().results.paths;
  }
  expect_unbroken_bits(set("paths", saved + 1), 2, saved);
  EXPECT_EQ(folder_.names(), (Words{"job.h5", "job.toml"}));
}

TEST_P(Restart, OnlyItsOwnLeftoversAreSweptUp) {
  const PendingFile abandoned(folder_ / "job.h5");
  const PendingFile of_another_job(folder_ / "other.h5");
  json_of(start(run({})));
  EXPECT_EQ(folder_.names(), (Words{of_another_job.path().filename(), "job.h5", "job.toml"}));
}

TEST_P(Restart, ADeadRankEndsTheJobAndLeavesItsCheckpoint) {
  const Finished broken = interfere("kill -KILL $(cat /proc/$run/task/*/children | awk '{print $NF}')", 2);
  EXPECT_EQ(broken.status, 137) << broken.err;
  const u64 saved = stored().results.paths;
  expect_unbroken_bits(set("paths", saved + 1), 1, saved);
}

TEST_P(Restart, ADiskThatFillsUpLeavesTheLastCheckpoint) {
  const Finished full = interfere(R"(prlimit --pid $run --fsize=9000
      until grep -q 'no checkpoint' /proc/$run/fd/2 || [[ -z $(jobs -r) ]]; do sleep 0.01; done
      kill -USR1 $run)",
                                  1);
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, testing::ContainsRegex("warning: no checkpoint after.*error: cannot write job.h5"));
  EXPECT_EQ(folder_.names(), (Words{"job.h5", "job.toml"}));
  const u64 saved = stored().results.paths;
  expect_unbroken_bits(set("paths", saved + 1), 1, saved);
}

TEST_P(Restart, ADamagedKernelCacheOrAReadOnlyHomeChangesNothing) {
  const auto trades_with = [&](const Words& variables) {
    const Words environment{"env", "-u", "PATHFOLD_CACHE_DIR", "-u", "XDG_CACHE_HOME"};
    return json_of(start(environment + variables + run({"-o", "/dev/null"}))).at("trades");
  };
  const nlohmann::json trades = trades_with({"PATHFOLD_CACHE_DIR=cache"});
  std::error_code is_absent;
  int entries = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "cache", is_absent)) {
    std::filesystem::resize_file(entry, entry.file_size() / 2);
    ++entries;
  }
  EXPECT_EQ(entries > 0, GetParam() == "cuda");
  EXPECT_EQ(trades_with({"PATHFOLD_CACHE_DIR=cache"}), trades);
  // Not even root can make a folder in a file.
  EXPECT_EQ(trades_with({"HOME=" + (folder_ / "job.toml").string()}), trades);
}

TEST_P(Restart, MorePathsExtendAFinishedRun) {
  expect_extension(50021, 140001, 2);
  expect_extension(65536, 65537, 1);
  expect_extension(50021, 50021, 1);
  expect_extension(3, 50021, 1);
  settings_ =
      set("sampler", "sobol") + set("antithetic", true) + set("control_variate", true) + set("precision", "single");
  expect_extension(1'100'000, 1'300'000, 1);
  settings_ = {"--set", "trade.call.option=put", "--set", "trade.call.exercise=4"};
  expect_extension(50021, 70001, 1);
  // An adjoint's errors come from whole chunks, and the first run ends within one.
  settings_ = set("greeks", "all") + set("greek_method", "adjoint");
  expect_extension(50021, 70001, 1);
}

TEST_P(Restart, MorePathsExtendAFinishedBook) {
  use_a_book();
  expect_extension(9001, 20001, 2);
  settings_ = set("sampler", "sobol");
  expect_extension(140'000, 150'000, 1);
  // Threads trace this one in an order that differs from run to run.
  settings_ = set("steps_per_year", 4);
  folder_.write("book.csv", mixed_book(300, "AH"));
  expect_extension(4097, 4200, 2);
}

TEST_P(Restart, ATighterTargetExtendsAFinishedRun) {
  for (const bool is_book : {false, true}) {
    if (is_book) use_a_book();
    const Words cap = set("paths", "1e8");
    const auto target = [&](double error) { return cap + set("target_error", error); };
    const u64 paths = json_of(start(run(target(0.05)))).at("run").at("paths");
    expect_unbroken_bits(target(0.05), 1, paths);
    expect_unbroken_bits(target(0.02), 2, paths);
    expect_new_start(target(0.05), "target_error");
    std::filesystem::remove(folder_ / "job.h5");
  }
}

TEST_P(Restart, NothingElseIsContinued) {
  json_of(start(run({})));
  folder_.write("job.toml", "# Comments change no price.\n" + std::string(kJob));
  expect_unbroken_bits({}, 1, 50021);
  expect_new_start({"--fresh"}, "the earlier file is now job.1.h5");
  expect_new_start(set("paths", 40000), "holds 50021 paths");
  expect_new_start(set("seed", 12), "holds another job");
  expect_new_start({}, "holds another job");

  folder_.write("job.h5", read_file(folder_ / "job.h5").substr(0, 5000));
  expect_new_start({}, "is damaged");
  Hdf5File newer(folder_ / "job.h5", Hdf5File::Mode::create);
  newer.set_attribute("/", "format", std::string("pathfold results"));
  newer.set_attribute("/", "format_version", kFormatVersion + 1);
  newer.close();
  expect_new_start({}, "use a newer one");
  for (const auto member : {&Fingerprint::build, &Fingerprint::devices, &Fingerprint::plan}) {
    RunRecord record = stored();
    record.fingerprint.*member = "other";
    write_results(folder_ / "job.h5", record, {});
    expect_new_start({}, "job.h5 comes from");
  }

  use_a_book();
  expect_new_start(set("paths", 5000), "holds another job");
  folder_.write("book.csv", mixed_book(13, "A"));
  expect_new_start(set("paths", 5000), "holds another job");
}

TEST_P(Restart, ARunThatIsKilledHasSaidWhereTheEarlierFileWent) {
  json_of(start(run(set("seed", 12))));
  const Finished killed = interfere(R"(
      for _ in {1..3000}; do grep -q 'earlier file' /proc/$run/fd/2 && break; sleep 0.01; done
      kill -KILL $run)",
                                    1);
  EXPECT_EQ(occurrences(killed.err, "the earlier file is now job.1.h5"), 1) << killed.err;
}

TEST_P(Restart, OtherPathsForAStudyContinueThePricesAndKeepTheFile) {
  folder_.write("job.toml", std::string(kJob) + "[distribution]\n[[scenarios.ladder]]\nspot = [0.1]\n");
  json_of(start(run({})));
  for (const int paths : {70'000, 20'000}) {
    const std::string earlier = read_file(folder_ / "job.h5");
    const std::string count = std::to_string(paths);
    expect_unbroken_bits({"--set", "scenarios.paths=" + count, "--set", "distribution.paths=" + count}, 1, 50021);
    EXPECT_TRUE(read_file(folder_ / fmt::format("job.{}.h5", ++kept_)) == earlier);
  }
}

// So many scenarios make two waves, which more paths for the prices do not run again.
TEST_P(Restart, MorePathsLiftTheDoubtsThatScenariosTookFromThePrices) {
  std::string moves;
  for (int i = 1; i <= 1100; ++i) moves += fmt::format("{},", 0.2 + 1e-4 * i);
  folder_.write("job.toml",
                fmt::format("{}[scenarios]\npaths = 1024\n[[scenarios.ladder]]\nspot = [{}]\n", kJob, moves));
  settings_ = set("importance_sampling", false) + Words{"--set", "trade.call.strike=140"};
  json_of(start(run(set("paths", 100))));
  ASSERT_TRUE(stored().results.trades.at(0).doubtful);
  expect_unbroken_bits({}, 1, 100);
  EXPECT_FALSE(stored().results.trades.at(0).doubtful);
}

TEST_P(Restart, SteppedModelsContinue) {
  use_heston();
  settings_ = set("steps_per_year", 8);
  expect_extension(20001, 30001, 2);
}

TEST_P(Restart, ASignalledMultilevelRunContinues) {
  use_heston();
  settings_ = set("multilevel", true) + set("target_error", 1e-6);
  const u64 first = stop_with("USR1", 2);
  EXPECT_EQ(stored().results.checks.multilevel, 1);
  const u64 second = stop_with("TERM", 1);
  EXPECT_GT(second, first);
  expect_unbroken_bits(set("paths", second + second / 4), 2, second);
}

TEST_P(Restart, ATighterTargetExtendsAMultilevelRun) {
  use_heston();
  settings_ = set("multilevel", true) + set("paths", "1e8");
  const auto paths_run = [&] { return stored().results.ranks.at(0).paths; };
  const u64 loose = json_of(start(run(set("target_error", 0.03)))).at("run").at("paths");
  expect_unbroken_bits(set("target_error", 0.03), 1, loose);
  EXPECT_LT(paths_run(), loose / 4);
  expect_unbroken_bits(set("target_error", 0.02), 1, loose);
  EXPECT_EQ(stored().results.checks.multilevel, 1);
  EXPECT_LT(paths_run(), stored().results.paths - loose / 2);
  expect_new_start(set("target_error", 0.03), "was made for a tighter target_error");
}

TEST_P(Restart, ASecondJobOnOneOutputIsRefused) {
  const OutputLock first_job(folder_ / "job.h5");
  const Finished second = start(run({}));
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("another pathfold is running with the output job.h5"));
}

INSTANTIATE_TEST_SUITE_P(Backends, Restart, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace pathfold::test
