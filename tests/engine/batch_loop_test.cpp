// The batch loop on ranks that are threads, with work that only counts its paths.
#include "engine/batch_loop.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <barrier>
#include <deque>
#include <numeric>
#include <random>
#include <thread>
#include <utility>

#include "core/threads.hpp"
#include "cpu/cpu_backend.hpp"

namespace pathfold {
namespace {

struct Meeting {
  explicit Meeting(int size) : all_here(size), posted(size) {}
  std::barrier<> all_here;
  std::vector<std::string> posted;
};

class ThreadRank final : public Communicator {
 public:
  ThreadRank(Meeting& meeting, int rank) : meeting_(meeting), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(meeting_.posted.size()); }
  int local_rank() const override { return rank(); }
  int local_size() const override { return size(); }
  bool allows_other_threads() const override { return true; }

  void reduce_sum(std::span<i64> words) override {
    const std::vector<std::string> all = gather({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
    std::ranges::fill(words, 0);
    for (const std::string& bytes : all) {
      ASSERT_EQ(bytes.size(), words.size_bytes());
      for (std::size_t i = 0; i < words.size(); ++i) words[i] += reinterpret_cast<const i64*>(bytes.data())[i];
    }
  }
  std::string broadcast(std::string bytes) override { return share(std::move(bytes))[0]; }
  std::vector<std::string> gather(const std::string& bytes) override {
    std::vector<std::string> all = share(bytes);
    return is_root() ? all : std::vector<std::string>();
  }

 private:
  std::vector<std::string> share(std::string bytes) {
    meeting_.posted[rank_] = std::move(bytes);
    meeting_.all_here.arrive_and_wait();
    std::vector<std::string> all = meeting_.posted;
    meeting_.all_here.arrive_and_wait();
    return all;
  }

  Meeting& meeting_;
  int rank_;
};

// Sums the numbers of its paths, and holds their count.
class CountingWork : public PathWork {
 public:
  std::vector<Sums> run(std::span<const PathRange> ranges) override {
    std::vector<Sums> sums;
    for (const PathRange& range : ranges) {
      sums.emplace_back(1).add(0, 1, triangle(range.end) - triangle(range.first));
      held_ += static_cast<i64>(range.size());
    }
    ++batches;
    return sums;
  }
  Tally take_held() override { return {{}, {std::exchange(held_, 0)}}; }

  static double triangle(u64 end) { return static_cast<double>(end * (end + 1)) / 2; }
  std::atomic<int> batches = 0;

 private:
  i64 held_ = 0;
};

// Moves its limit in small steps if asked to, and checks whatever it is shown.
class CheckingLedger final : public PlainLedger {
 public:
  CheckingLedger(u64 end, u64 step) : PlainLedger(end), step_(step) {}

  u64 limit() const override { return std::min(PlainLedger::limit(), (done / step_ + 1) * step_); }
  void add(BatchSums batch) override {
    const u64 halt = limit();
    for (const PathRange& range : batch.ranges) EXPECT_EQ(range.first, std::exchange(done, range.end));
    EXPECT_LE(done, halt);
    const bool has_held = batch.held.has_value();
    EXPECT_TRUE(has_held || done < halt);
    PlainLedger::add(std::move(batch));
    EXPECT_EQ(running.sums.total(0, 1), CountingWork::triangle(done));
    EXPECT_TRUE(!has_held || std::cmp_equal(held.counts.at(0), done));
    if (after_add) after_add();
  }
  std::function<Results()> snapshot(std::vector<RankReport> ranks) override {
    u64 reported = 0;
    for (const RankReport& rank : ranks) reported += rank.paths;
    EXPECT_EQ(reported, done);
    EXPECT_EQ(held.counts.at(0), done);
    return [paths = done] { return Results{.paths = paths}; };
  }

  u64 done = 0;
  std::function<void()> after_add;

 private:
  u64 step_;
};

struct EagerCheckpoints final : Checkpoints {
  void begin(const std::string& /*plan_fingerprint*/, const TakeUp& /*take_up*/) override {}
  void end() override {}
  void abandon() override {}
  bool is_asked_to_stop() const override { return wants_to_stop; }
  void save_and_stop(std::optional<Results> partial) override { stopped_at = partial ? partial->paths : 0; }
  double interval() const override { return 0; }
  bool is_due_within(double /*seconds*/) override { return true; }
  void save(Results partial) override {
    saved.push_back(partial.paths);
    if (while_saving) while_saving();
  }

  bool wants_to_stop = false;
  std::optional<u64> stopped_at;
  std::vector<u64> saved;
  std::function<void()> while_saving;
};

struct Team {
  explicit Team(int size) : work(size), checkpoints(size) {}

  void run(CheckingLedger& ledger) {
    const int size = static_cast<int>(work.size());
    const BatchSizer sizer(*make_cpu_backend(1), size, kRoundPaths, 1e12);
    Meeting meeting(size);
    std::vector<std::jthread> threads;
    for (int rank = 0; rank < size; ++rank) {
      threads.emplace_back([&, rank] {
        ThreadRank ranks(meeting, rank);
        const ThreadLimit limit(1);
        RankReport mine;
        run_batches(work[rank], ledger, {0, sizer, true, &checkpoints[rank]}, ranks, mine);
      });
    }
  }

  std::vector<CountingWork> work;
  std::vector<EagerCheckpoints> checkpoints;
};

constexpr u64 kLoopPaths = 100'000'001;

TEST(BatchLoop, EveryPathCountsOnceAtEveryLimitAndCheckpoint) {
  std::mt19937_64 random(5);
  for (int trial = 0; trial < 40; ++trial) {
    const u64 paths = 1 + random() % (trial % 2 == 0 ? 5000 : kLoopPaths);
    CheckingLedger ledger(paths, kRoundPaths * (1 + random() % (paths / kRoundPaths + 1)));
    Team team(1 + trial % 5);
    team.run(ledger);
    EXPECT_EQ(ledger.done, paths);
    EXPECT_TRUE(std::ranges::is_sorted(team.checkpoints[0].saved));
    EXPECT_FALSE(team.checkpoints[0].stopped_at);
  }
}

TEST(BatchLoop, OneRanksRequestStopsAllWithTheirWorkSaved) {
  CheckingLedger ledger(kLoopPaths, kLoopPaths);
  Team team(3);
  team.checkpoints[2].wants_to_stop = true;
  team.run(ledger);
  EXPECT_LT(ledger.done, kLoopPaths);
  EXPECT_EQ(team.checkpoints[0].stopped_at, ledger.done);
  EXPECT_EQ(team.checkpoints[1].stopped_at, 0);
  EXPECT_EQ(team.checkpoints[2].stopped_at, 0);
}

// Each of these would wait in vain if the devices waited for it.
TEST(BatchLoop, TheNextBatchRunsDuringAReductionAndACheckpoint) {
  Team team(2);
  const auto reaches = [&](int batches) {
    for (int tries = 0; tries < 30'000 && team.work[0].batches < batches; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return team.work[0].batches >= batches;
  };
  CheckingLedger ledger(kLoopPaths, kLoopPaths);
  ledger.after_add = [&, added = 0]() mutable { EXPECT_TRUE(++added != 2 || reaches(3)); };
  team.checkpoints[0].while_saving = [&] { EXPECT_TRUE(reaches(4)); };
  team.run(ledger);
  EXPECT_FALSE(team.checkpoints[0].saved.empty());
}

TEST(BatchLoop, ReductionsAndCheckpointsObeyTheLimitOnThreads) {
  Team team(2);
  CheckingLedger ledger(kLoopPaths, kLoopPaths);
  ledger.after_add = team.checkpoints[0].while_saving = [] { EXPECT_EQ(default_thread_count(), 1); };
  team.run(ledger);
  EXPECT_FALSE(team.checkpoints[0].saved.empty());
}

TEST(Dealer, SharesFollowTheSpeedsAndCoverTheBatch) {
  std::mt19937_64 random(9);
  for (int trial = 0; trial < 200; ++trial) {
    const int ranks = 1 + static_cast<int>(random() % 70);
    Dealer dealer(ranks, kRoundPaths);
    const std::vector<u64> even = dealer.deal({0, 100 * kRoundPaths * ranks});
    std::vector<double> speeds;
    std::vector<double> times;
    for (int rank = 0; rank < ranks; ++rank) {
      speeds.push_back(std::uniform_real_distribution(1e6, 1e7)(random));
      times.push_back(static_cast<double>(even[rank + 1] - even[rank]) / speeds.back());
    }
    dealer.record(times);
    const u64 first = kRoundPaths * (random() % 1000);
    const PathRange batch{first, first + 1 + random() % (u64{1} << (10 + trial % 25))};
    const std::vector<u64> cuts = dealer.deal(batch);
    ASSERT_EQ((PathRange{cuts.front(), cuts.back()}), batch);
    const double seconds = static_cast<double>(batch.size()) / std::reduce(speeds.begin(), speeds.end());
    for (int rank = 0; rank < ranks; ++rank) {
      ASSERT_TRUE(cuts[rank] % kRoundPaths == 0 || cuts[rank] == batch.end);
      ASSERT_NEAR(static_cast<double>(cuts[rank + 1] - cuts[rank]), speeds[rank] * seconds, 2 * kRoundPaths);
    }
  }
}

TEST(Dealer, ARankThatStalledOnceGetsItsShareBack) {
  Dealer dealer(2, kRoundPaths);
  std::vector<u64> cuts;
  for (int batch = 0; batch < 60; ++batch) {
    cuts = dealer.deal({0, 8 * kRoundPaths});
    const double stall = batch == 0 ? 1e4 : 1;
    dealer.record(std::vector{static_cast<double>(cuts[1]), stall * static_cast<double>(cuts[2] - cuts[1])});
  }
  EXPECT_GE(cuts[2] - cuts[1], 3 * kRoundPaths);
}

// A model of the loop with two batches under way. Rank 0 has half the speed, and all speeds wander by a tenth.
TEST(Dealer, AThousandUnsteadyRanksFinishAMinutesWorkTogether) {
  constexpr int kRanks = 1024;
  constexpr double kSpeed = 1e9;
  constexpr auto kBatch = static_cast<u64>(kRanks * kSpeed / 4);
  std::mt19937_64 random(3);
  Dealer dealer(kRanks, kRoundPaths);
  std::deque<std::pair<std::vector<u64>, double>> orders{{dealer.deal({0, kBatch}), 0}};
  std::vector<double> clocks(kRanks);
  double busy = 0;
  for (u64 dealt = 1; !orders.empty();) {
    const auto& [cuts, sent_at] = orders.front();
    std::vector<double> times;
    for (int rank = 0; rank < kRanks; ++rank) {
      const double speed = (rank == 0 ? 0.5 : 1) * kSpeed * std::uniform_real_distribution(0.9, 1.1)(random);
      busy += times.emplace_back(static_cast<double>(cuts[rank + 1] - cuts[rank]) / speed);
      clocks[rank] = std::max(clocks[rank], sent_at) + times.back();
    }
    dealer.record(times);
    orders.pop_front();
    for (; orders.size() < 2 && dealt < 240; ++dealt)
      orders.emplace_back(dealer.deal({dealt * kBatch, (dealt + 1) * kBatch}), std::ranges::max(clocks));
  }
  EXPECT_GT(busy / kRanks / std::ranges::max(clocks), 0.99);
  EXPECT_LT(std::ranges::max(clocks) - std::ranges::min(clocks), 0.15);
}

}  // namespace
}  // namespace pathfold
