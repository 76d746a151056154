// The parts of a run merge into the bits of the whole, and nothing else merges.
#include <algorithm>
#include <random>

#include "tests/cli/restart.hpp"

namespace pathfold::test {
namespace {

class Merge : public RestartTest {
 protected:
  std::string run_part(int part, int parts, const Words& more = {}, int ranks = 1) const {
    const Finished finished = start(launcher(ranks) + run(more + Words{"--part", fmt::format("{}/{}", part, parts)}));
    EXPECT_EQ(json_of(finished).at("run").at("partial"), true);
    EXPECT_THAT(finished.err, testing::HasSubstr("one part of a run"));
    return fmt::format("job.{}-of-{}.h5", part, parts);
  }

  void expect_whole_run(const Words& parts, const Words& more, u64 paths, int ranks = 1) const {
    expect_unbroken_bits_from(start(launcher(ranks) + Words{program(), "merge", "--json"} + parts), more, paths);
    std::filesystem::remove(folder_ / "job.h5");
    for (const std::string& part : parts) std::filesystem::remove(folder_ / part);
  }

  void expect_refusal(const Words& arguments, const std::string& reason) const {
    const Finished refused = pathfold(arguments);
    EXPECT_EQ(refused.status, 2) << refused.err;
    EXPECT_EQ(occurrences(refused.err, reason), 1) << refused.err;
    EXPECT_FALSE(std::filesystem::exists(folder_ / "job.h5"));
  }
};

TEST_P(Merge, AnyCountOfPartsInAnyOrderGivesTheWholeRun) {
  std::mt19937 random(3);
  for (const int count : {2, 5}) {
    // Two halves meet at a milestone.
    const u64 paths = count == 2 ? 1 << 17 : 100'000 + random() % 100'000;
    const Words more = set("paths", paths) + set("sample_paths", 3) + set("cash_flows", true);
    Words parts;
    for (int part = 1; part <= count; ++part) parts.push_back(run_part(part, count, more, part == 2 ? 2 : 1));
    std::ranges::shuffle(parts, random);
    expect_whole_run(parts, more, paths, count == 2 ? 2 : 1);
  }
}

TEST_P(Merge, EachKindOfJobGivesTheWholeRun) {
  for_each_kind([&] {
    const u64 paths = std::filesystem::exists(folder_ / "book.csv") ? 300'032 : 1'100'032;
    const Words more = set("paths", paths);
    expect_whole_run({run_part(2, 2, more), run_part(1, 2, more)}, more, paths);
  });
}

TEST_P(Merge, PartsContinueTheirOwnFilesAndNeedNotBeEqual) {
  use_heston();
  const Words more = set("paths", 1 << 17);
  const Words parts{run_part(1, 2, more), run_part(3, 4, more), run_part(4, 4, more)};
  run_part(4, 4, more, 2);
  EXPECT_EQ(stored(parts[2].c_str()).resumed_paths, 1 << 15);
  expect_whole_run(parts, more, 1 << 17);
}

TEST_P(Merge, AStoppedMergeContinuesItsOwnFile) {
  settings_ = {"--set", "distribution.paths=1e12"};
  const Words merge =
      Words{program(), "merge"} + Words{run_part(1, 2, set("checkpoint_seconds", 0.001)), run_part(2, 2)};
  // A file that lacks some paths is of no use, and is kept.
  json_of(start(run(set("paths", 5000) + Words{"--set", "distribution.paths=1"})));
  for (const char* beginning : {"Merging the 50,021 paths", "Continuing from the 50,021 paths in job.h5"}) {
    const Finished stopped = interfere("kill -TERM $run", merge);
    EXPECT_EQ(stopped.status, 75);
    EXPECT_THAT(stopped.err, testing::HasSubstr(beginning));
  }
  EXPECT_EQ(folder_.names(), (Words{"job.1-of-2.h5", "job.1.h5", "job.2-of-2.h5", "job.h5", "job.toml"}));

  std::filesystem::remove(folder_ / "job.h5");
  run_part(2, 2, {"--set", "distribution.paths=1"});
  expect_refusal({merge.begin() + 1, merge.end()}, "it has other `paths` under");
}

TEST_P(Merge, GapsOverlapsAndMismatchesAreRefused) {
  const std::string first = run_part(1, 3);
  const std::string second = run_part(2, 3);
  const std::string third = run_part(3, 3);
  expect_refusal({"merge", first, third}, "no file holds the paths from");
  expect_refusal({"merge", first, second}, "up to 50021, after " + second);
  expect_refusal({"merge", second, third}, "before " + second);
  expect_refusal({"merge", first, second, third, second}, second + ": overlaps " + second);
  expect_refusal({"merge", first, "job.toml", third}, "is not an HDF5 file");

  const auto expect_mismatch = [&](const Words& arguments, const std::string& reason) {
    json_of(start(run(arguments + Words{"-o", "odd.h5", "--fresh"})));
    expect_refusal({"merge", first, "odd.h5", third}, reason);
  };
  expect_mismatch({"--part", "1/2"}, "overlaps");
  expect_mismatch({}, "odd.h5: is no part of a run");
  expect_mismatch(set("seed", 12) + Words{"--part", "2/3"}, "it holds another job");
  expect_mismatch(set("paths", 50022) + Words{"--part", "2/3"}, "it is a part of 50022 paths, not of 50021");

  for (const std::string& name : {first, second, third}) {
    RunRecord record = stored(name.c_str());
    record.fingerprint.build = "other";
    write_results(folder_ / name, record, {});
    expect_refusal({"merge", first, second, third},
                   name == third ? "merge with the build" : third + ": does not match " + first);
  }
}

TEST_P(Merge, AnUnfinishedPartIsRefused) {
  settings_ = {"--part", "2/2", "-o", "job.h5"};
  const u64 first = stop_with("TERM", 1);
  stop_with("TERM", 1);
  EXPECT_EQ(stored().resumed_paths, first);
  std::filesystem::rename(folder_ / "job.h5", folder_ / "part.h5");
  expect_refusal({"merge", "part.h5"}, "part.h5: is unfinished");
}

TEST_P(Merge, WhatCannotBeDividedIsRefused) {
  const Words command{"run", "job.toml", "--backend", GetParam(), "-o", "job.h5", "--part"};
  for (const char* part : {"0/3", "4/3", "1/1", "3", "1/2/3", "1/1e3"})
    expect_refusal(command + Words{part}, "expected I/N");
  expect_refusal(command + Words{"1/1000"}, "too few for 1000 parts");
  expect_refusal(command + Words{"1/2"} + set("target_error", 0.1), "does not work with target_error");
  folder_.write("job.toml", std::string(kJob.substr(0, kJob.rfind("[[trade]]"))) + "method = 'binomial'\nsteps = 50\n");
  expect_refusal(command + Words{"1/2"}, "this job simulates none");
}

INSTANTIATE_TEST_SUITE_P(Backends, Merge, testing::Values("cpu", "cuda"), [](const auto& test) { return test.param; });

}  // namespace
}  // namespace pathfold::test
