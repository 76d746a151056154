// A run that is stopped, killed or extended ends on the bits of an unbroken one, and never on another job's sums.
#include <fmt/core.h>

#include <random>

#include "core/files.hpp"
#include "io/output_lock.hpp"
#include "io/results_file.hpp"
#include "support/mixed_book.hpp"
#include "support/pricing.hpp"
#include "tests/cli/program.hpp"

namespace pathfold::test {
namespace {

using testing::HasSubstr;

class Restart : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (const std::string reason = reason_to_skip(GetParam()); !reason.empty()) GTEST_SKIP() << reason;
  }

  static Words set(const std::string& key, const auto& value) {
    return {"--set", fmt::format("simulation.{}={}", key, value)};
  }
  static Words launcher(int ranks) {
    return ranks == 1 ? Words{} : local_mpirun() + Words{"-n", std::to_string(ranks)};
  }
  Words run(const Words& more, int threads = 1) const {
    return Words{program(),   "run",      "job.toml",  "--json",
                 "--backend", GetParam(), "--threads", std::to_string(threads)} +
           settings_ + more;
  }
  // No run gets to the end of this, so no test depends on its speed.
  Words endless_run() const { return run(set("paths", "1e15") + set("checkpoint_seconds", 0.001)); }
  RunRecord stored(const char* name = "job.h5") const { return read_results(folder_ / name, ResultsPart::everything); }

  void use_a_book() {
    folder_.write("job.toml", mixed_market() + "[book]\nfile = 'book.csv'\n");
    folder_.write("book.csv", mixed_book(12, "A"));
  }

  // Signals the run once it has written a checkpoint, and returns the paths that it saved.
  u64 stop_with(const std::string& signal, int ranks) const {
    const std::string script = R"(stamp() { stat -c '%i %y' job.h5 2>&1; }
      before=$(stamp)
      "$@" &
      while [[ $(stamp) == "$before" && -n $(jobs -r) ]]; do sleep 0.01; done
      kill -s "$0" $!
      wait $!)";
    const Finished stopped = start(Words{"bash", "-c", script, signal} + launcher(ranks) + endless_run());
    EXPECT_EQ(stopped.status, 75) << stopped.err;
    EXPECT_EQ(occurrences(stopped.err, "Stopped by a signal"), 1);
    EXPECT_EQ(stopped.out, "");
    EXPECT_TRUE(stored().results.partial);
    return stored().results.paths;
  }

  // Runs on from job.h5, and compares with an unbroken run. Returns what it said.
  std::string expect_unbroken_bits(const Words& more, int ranks, u64 resumed_paths) const {
    const Finished finished = start(launcher(ranks) + run(more));
    const nlohmann::json continued = json_of(finished);
    const nlohmann::json unbroken = json_of(start(run(more + Words{"-o", "unbroken.h5"}, 2)));
    EXPECT_EQ(continued.at("run").at("resumed_paths"), resumed_paths) << finished.err;
    EXPECT_EQ(continued.at("run").at("partial"), false);
    EXPECT_EQ(continued.at("run").at("paths"), unbroken.at("run").at("paths"));
    EXPECT_EQ(continued.at("trades"), unbroken.at("trades"));
    EXPECT_EQ(continued.at("portfolio"), unbroken.at("portfolio"));
    const Results results = stored().results;
    const Results expected = stored("unbroken.h5").results;
    EXPECT_TRUE(results.accumulators.sums == expected.accumulators.sums);
    EXPECT_EQ(convergence_of(results), convergence_of(expected));
    std::filesystem::remove(folder_ / "unbroken.h5");
    return finished.err;
  }

  static std::vector<std::tuple<u64, double, double, std::vector<double>>> convergence_of(const Results& results) {
    std::vector<std::tuple<u64, double, double, std::vector<double>>> points;
    for (const ConvergencePoint& point : results.convergence) {
      points.emplace_back(point.paths, point.portfolio_price, point.portfolio_std_error, point.prices);
    }
    return points;
  }

  void expect_extension(u64 first, u64 then, int ranks) const {
    const u64 paths = json_of(start(run(set("paths", first)))).at("run").at("paths");
    expect_unbroken_bits(set("paths", then), ranks, paths);
    std::filesystem::remove(folder_ / "job.h5");
  }

  // The earlier file must survive under the next numbered name.
  void expect_new_start(const Words& more, const std::string& reason) {
    const std::string earlier = read_file(folder_ / "job.h5");
    EXPECT_THAT(expect_unbroken_bits(more, 1, 0), HasSubstr(reason));
    EXPECT_TRUE(read_file(folder_ / fmt::format("job.{}.h5", ++kept_)) == earlier);
  }

  Words settings_;
  int kept_ = 0;
};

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

TEST_P(Restart, ASignalledBookContinuesOnOtherRanks) {
  use_a_book();
  const u64 saved = stop_with("USR1", 2);
  expect_unbroken_bits(set("paths", saved + 1234), 3, saved);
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
  EXPECT_FALSE(std::filesystem::exists(folder_ / "job.1.h5"));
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
}

TEST_P(Restart, MorePathsExtendAFinishedBook) {
  use_a_book();
  expect_extension(9001, 20001, 2);
  settings_ = set("sampler", "sobol");
  expect_extension(140'000, 150'000, 1);
  // Threads trace this one in an order that differs from run to run.
  settings_ = {};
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

TEST_P(Restart, SteppedModelsContinueUnlessTheRunIsMultilevel) {
  folder_.write("job.toml", mixed_market() +
                                "[[trade]]\nid = 'call'\ntype = 'vanilla'\nasset = 'H'\n"
                                "option = 'call'\nstrike = 100\nmaturity = 1\n");
  settings_ = set("steps_per_year", 8);
  expect_extension(20001, 30001, 2);
  settings_ = set("multilevel", true) + set("target_error", 0.2) + set("paths", "1e7");
  ASSERT_EQ(json_of(start(run({}))).at("run").at("multilevel"), true);
  expect_new_start({}, "A multilevel run makes no checkpoints");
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
