// Real ranks. Each test starts this program again under mpirun, and the copies run its work.
#include <gmock/gmock.h>

#include <cstdlib>
#include <iostream>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "cpu/cpu_backend.hpp"
#include "engine/batch_loop.hpp"
#include "mpi/agreement.hpp"
#include "mpi/supervise.hpp"
#include "tests/process/process.hpp"

namespace pathfold::test {
namespace {

using testing::HasSubstr;

constexpr int kRanks = 3;

Finished on_three_ranks(const std::function<void(Communicator&)>& work) {
  if (std::getenv("PATHFOLD_TEST_RANK") != nullptr) {
    std::_Exit(supervise([] { return detect_launch(std::getenv); }, work,
                         [](const std::string& message) { std::cerr << "reported " + message + "\n"; }));
  }
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  return run_process(Words{"env", "PATHFOLD_TEST_RANK=1"} + local_mpirun() +
                     Words{"-n", std::to_string(kRanks), this_program(),
                           std::string("--gtest_filter=") + test.test_suite_name() + "." + test.name()});
}

TEST(Ranks, SumIntegersExactlyAcrossPieces) {
  const Finished job = on_three_ranks([](Communicator& ranks) {
    // Too large for a double to hold, and of both signs.
    const auto word = [](i64 index, i64 rank) { return (index % 2 == 0 ? 1 : -1) * ((i64{1} << 60) + index) + rank; };
    std::vector<i64> words((1 << 22) + 5);
    for (i64 i = 0; i < std::ssize(words); ++i) words[i] = word(i, ranks.rank());
    ranks.reduce_sum(words);
    ranks.reduce_sum({});
    if (!ranks.is_root()) return;
    for (i64 i = 0; i < std::ssize(words); ++i) require(words[i] == word(i, 0) + word(i, 1) + word(i, 2), "wrong sum");
    std::cerr << "checked\n";
  });
  EXPECT_EQ(job.status, 0) << job.err;
  EXPECT_EQ(occurrences(job.err, "checked"), 1);
}

TEST(Ranks, BroadcastAndGatherBytesOfAnyLength) {
  const Finished job = on_three_ranks([](Communicator& ranks) {
    require(ranks.size() == kRanks && ranks.local_size() == kRanks && ranks.local_rank() == ranks.rank(),
            "wrong place");
    const auto bytes_of = [](int rank) { return std::string(std::size_t{70'000} * rank, static_cast<char>(rank - 1)); };
    const std::vector<std::string> all = ranks.gather(bytes_of(ranks.rank()));
    require(all == (ranks.is_root() ? Words{"", bytes_of(1), bytes_of(2)} : Words{}), "wrong gather");
    const std::string two_pieces = std::string(1 << 22, 'x') + bytes_of(1);
    require(ranks.broadcast(ranks.is_root() ? two_pieces : "other") == two_pieces, "wrong broadcast");
    require(ranks.broadcast(bytes_of(ranks.rank())).empty(), "wrong empty broadcast");
    std::cerr << "checked\n";
  });
  EXPECT_EQ(job.status, 0) << job.err;
  EXPECT_EQ(occurrences(job.err, "checked"), kRanks);
}

TEST(Ranks, AFailureOnOneEndsThoseThatWaitForIt) {
  const Finished job = on_three_ranks([](Communicator& ranks) {
    if (ranks.rank() == 2) throw RunError("the device fell off the bus");
    std::vector<i64> words(4);
    ranks.reduce_sum(words);
    ranks.broadcast("");
  });
  EXPECT_EQ(job.status, kExitFailed);
  EXPECT_THAT(job.err, HasSubstr("reported rank 2 on " + host_name() + ": the device fell off the bus"));
}

// The batch that fails has a reduction beside it, on another thread.
void run_until_a_device_fails(Communicator& ranks, bool fails_here) {
  struct FailingWork final : PathWork {
    std::vector<Sums> run(std::span<const PathRange> ranges) override {
      if (--batches_left == 0) throw RunError("cannot run a GPU kernel: uncorrectable ECC error");
      return {ranges.size(), Sums(1)};
    }
    int batches_left = 0;
  } work;
  work.batches_left = fails_here ? 4 : -1;
  PlainLedger ledger(u64{1} << 53);
  RankReport mine;
  run_batches(work, ledger, {0, BatchSizer(*make_cpu_backend(1), kRanks, kRoundPaths, 1)}, ranks, mine);
}

TEST(Ranks, OneDevicesErrorInABatchEndsAll) {
  const Finished job = on_three_ranks([](Communicator& ranks) { run_until_a_device_fails(ranks, ranks.rank() == 1); });
  EXPECT_EQ(job.status, kExitFailed);
  EXPECT_THAT(job.err, HasSubstr("reported rank 1 on " + host_name() + ": cannot run a GPU kernel"));
}

TEST(Ranks, AnErrorOfAllDevicesInABatchIsReportedOnce) {
  const Finished job = on_three_ranks([](Communicator& ranks) { run_until_a_device_fails(ranks, true); });
  EXPECT_EQ(job.status, kExitFailed);
  EXPECT_EQ(occurrences(job.err, "ECC error"), 1);
}

TEST(Ranks, AFailureThatAllHaveIsReportedOnce) {
  const Finished job = on_three_ranks([](Communicator&) { throw RunError("the kernel does not compile"); });
  EXPECT_EQ(job.status, kExitFailed);
  EXPECT_THAT(job.err, HasSubstr("reported the kernel does not compile"));
  EXPECT_EQ(occurrences(job.err, "does not compile"), 1);
}

TEST(Ranks, AnAgreedStepNamesTheRanksThatFailed) {
  const Finished job = on_three_ranks([](Communicator& ranks) {
    on_every_rank(ranks, [&] {
      if (!ranks.is_root()) throw InputError({}, "no such key");
    });
  });
  EXPECT_EQ(job.status, kExitBadInput);
  EXPECT_THAT(job.err, HasSubstr("ranks 1 on " + host_name() + ", 2 on " + host_name() + ": no such key"));
  EXPECT_EQ(occurrences(job.err, "no such key"), 1);
}

}  // namespace
}  // namespace pathfold::test
