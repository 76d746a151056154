// Binomial trades in jobs: their keys, the totals, and the split over ranks.
#include <gmock/gmock.h>

#include "core/bytes.hpp"
#include "engine/lattice_trades.hpp"
#include "tests/lattice/options.hpp"

namespace pathfold::test {
namespace {

constexpr const char* kSimulatedCall =
    "[[trade]]\nid = 's'\ntype = 'vanilla'\noption = 'call'\nstrike = 100\nmaturity = 1\n[simulation]\npaths = 4096\n";

// One rank at a time, the root last.
class RanksInTurn final : public Communicator {
 public:
  explicit RanksInTurn(int size) : sent(size) {}

  int rank() const override { return turn; }
  int size() const override { return static_cast<int>(sent.size()); }
  int local_rank() const override { return 0; }
  int local_size() const override { return 1; }
  void reduce_sum(std::span<i64> /*words*/) override {}
  std::string broadcast(std::string bytes) override { return bytes; }
  std::vector<std::string> gather(const std::string& bytes) override {
    sent[turn] = bytes;
    return is_root() ? sent : std::vector<std::string>{};
  }

  int turn = 0;
  std::vector<std::string> sent;
};

class LatticeJobs : public LatticeTest {};

TEST_P(LatticeJobs, AloneTheyNeedNoPaths) {
  const Results results =
      price(Option{.trade_keys = "quantity = -3\nnetting_set = 'n'"}.job(), {"simulation.paths=1e15"}, this_backend());
  EXPECT_EQ(results.paths, 0);
  EXPECT_EQ(results.portfolio.mean, -3 * results.trades.at(0).price.mean);
  EXPECT_EQ(results.portfolio.std_error, 0);
  EXPECT_EQ(results.netting_sets.at(0).value.mean, results.portfolio.mean);
}

TEST_P(LatticeJobs, BesideSimulatedTradesTheyAddNoError) {
  const Option put{.trade_keys = "quantity = 2\nnetting_set = 'n'"};
  const Results results = price(put.job() + kSimulatedCall, {}, this_backend());
  const Estimate& call = results.trades.at(1).price;
  EXPECT_EQ(results.trades.at(0).price.mean, value(put));
  EXPECT_NEAR(results.portfolio.mean, 2 * value(put) + call.mean, 1e-10);
  EXPECT_NEAR(results.portfolio.low, 2 * value(put) + call.low, 1e-10);
  EXPECT_NEAR(results.portfolio.std_error, call.std_error, 1e-10);
  EXPECT_EQ(results.netting_sets.at(0).value.mean, 2 * value(put));
  EXPECT_EQ(results.convergence.back().portfolio_price, results.portfolio.mean);
  EXPECT_EQ(results.convergence.back().prices.at(0), value(put));
}

TEST_P(LatticeJobs, AnyRankCountGivesTheSameBitsAndEvenWork) {
  std::mt19937 random(5);
  std::vector<LatticeTask> tasks;
  for (int i = 0; i < 40; ++i) {
    Option option = random_option(random);
    option.trade_keys = i < 30 ? "steps = 256" : "steps = 256\nexercise = 'american'";
    tasks.push_back(lattice_tasks_of(job_of(option.job())).at(0));
  }
  for (const Precision precision : {Precision::single, Precision::double_}) {
    Solo solo;
    const std::string alone = pack(price_on_lattice(tasks, precision, this_backend(), solo));
    for (const int count : {2, 7, 50}) {
      RanksInTurn ranks(count);
      for (ranks.turn = count - 1; ranks.turn > 0; --ranks.turn) {
        EXPECT_TRUE(price_on_lattice(tasks, precision, this_backend(), ranks).empty());
      }
      EXPECT_EQ(pack(price_on_lattice(tasks, precision, this_backend(), ranks)), alone);
      EXPECT_GE(ranks.sent.front().size(), count == 2 ? 2 * ranks.sent.back().size() : 0);
    }
  }
}

TEST_P(LatticeJobs, ManyBatchesKeepTheirOrder) {
  const LatticeTask first =
      lattice_tasks_of(job_of(Option{.vol = 0, .rate = 0, .trade_keys = "steps = 8"}.job())).at(0);
  std::vector<LatticeTask> tasks(40'000, first);
  for (std::size_t i = 0; i < tasks.size(); ++i) tasks[i].strike += static_cast<double>(i);
  Solo solo;
  const std::vector<LatticeValue> values = price_on_lattice(tasks, Precision::double_, this_backend(), solo);
  for (std::size_t i = 0; i < tasks.size(); ++i) ASSERT_NEAR(values.at(i).price, static_cast<double>(i), 1e-6);
}

PATHFOLD_ON_EACH_BACKEND(LatticeJobs);

TEST(LatticeTasks, ARowsOwnMarketComesFirst) {
  const Job job = job_of(Option().job());
  const Job other = job_of(Option{.spot = 90, .vol = 0.5, .rate = 0.01}.job());
  Trade row = job.trades.at(0);
  row.own_market = OwnMarket{other.rate, other.assets};
  const LatticeTask task = lattice_task_of(job, row);
  EXPECT_THAT((std::vector{task.spot, task.variance, task.rate}), testing::ElementsAre(90, 0.25, 0.01));
  EXPECT_EQ(task.curves, nullptr);
}

TEST(LatticeKeys, WhatCannotBeHonouredIsRefused) {
  const std::string job = Option().job();
  const auto expect_refusal = [](const std::string& text, const std::vector<std::string>& settings, const char* words) {
    EXPECT_THAT([&] { make_plan(job_of(text, settings)); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(words)));
  };
  expect_refusal(job, {"trade.t.steps=0"}, "steps");
  expect_refusal(job, {"trade.t.steps=1000001"}, "steps");
  expect_refusal(job, {"trade.t.type=digital"}, "prices only type = \"vanilla\"");
  expect_refusal(job, {"asset.A.vol=10", "trade.t.maturity=5"}, "expected at most 20");
  expect_refusal(job,
                 {"asset.A.model=merton", "asset.A.jump_intensity=1", "asset.A.jump_mean=0", "asset.A.jump_vol=0.1"},
                 "needs model = \"black_scholes\"");
  expect_refusal(job, {"simulation.cash_flows=true"}, "gives no cash flows");
  expect_refusal(job, {"simulation.sample_paths=1"}, "has no paths");
}

}  // namespace
}  // namespace pathfold::test
