// No random draw is used twice.
#include <gtest/gtest.h>

#include <filesystem>
#include <set>
#include <tuple>

#include "program/builder.hpp"
#include "support/pricing.hpp"

namespace pathfold::test {
namespace {

// A draw is a function of (purpose, path, step, factor), which tests/backends checks word for word. So two draws are
// the same only if two instructions of different meaning name one factor.
TEST(Draws, NoFactorServesTwoDraws) {
  int draws = 0;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator("configs")) {
    if (entry.path().extension() != ".toml") continue;
    const Job job = load_job(entry.path(), {}).job;
    if (job.book) continue;
    const Plan plan = make_plan(job);
    std::set<std::tuple<Op, int, int>> instructions;  // one may be repeated in two regions
    for (const Kernel::Code* code : {&plan.kernel.init, &plan.kernel.step, &plan.kernel.finish}) {
      for (const Node& node : *code) {
        if (node.op == Op::normal || node.op == Op::uniform) instructions.emplace(node.op, node.detail, node.width);
      }
    }
    std::set<int> factors;
    for (const auto& [op, first, width] : instructions) {
      for (int i = 0; i < width; ++i, ++draws) EXPECT_TRUE(factors.insert(first + i).second) << entry.path();
    }
  }
  EXPECT_GT(draws, 30);
}

TEST(Draws, NoValueComesTwiceAcrossPathsStepsFactorsAndPurposes) {
  Builder builder(3);
  const std::array steps{0, 1, 2};
  for (const Value array : {builder.uniform(2), builder.normal(2), builder.uniform(2), builder.normal(2)}) {
    for (const int i : {0, 1}) builder.output_on_steps(element(array, i), steps);
  }
  const Kernel kernel = lower(std::move(builder).finish());
  const std::unique_ptr<Executable> executable = backend().load(kernel, Precision::double_);
  std::set<double> seen;
  for (const Purpose purpose : {Purpose::pricing, Purpose::pilot}) {
    for (const u64 first : {u64{0}, kRoundPaths, u64{1} << 32, u64{1} << 34}) {
      for (const double value : executable->sample({7, purpose}, {first, first + 32})) seen.insert(value);
    }
  }
  EXPECT_EQ(seen.size(), 2 * 4 * 32 * 24);
}

}  // namespace
}  // namespace pathfold::test
