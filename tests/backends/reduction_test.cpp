// How each back end sums paths.
#include <cmath>

#include "cpu/cpu_backend.hpp"
#include "cuda/cuda_backend.hpp"
#include "program/builder.hpp"
#include "support/pricing.hpp"
#include "support/reference_paths.hpp"

namespace pathfold::test {
namespace {

using Reduction = OnEachBackend;
PATHFOLD_ON_EACH_BACKEND(Reduction);

constexpr Stream kSummedStream{77};

// Each output is a whole number from 0 to 3, so that no sum is rounded, in any order or precision.
Kernel dice(int outputs) {
  Builder builder(1);
  for (int i = 0; i < outputs; ++i) builder.output(floor(4 * builder.uniform()));
  return lower(std::move(builder).finish());
}

void expect_exact_sums(Backend& backend) {
  std::vector<PathRange> ranges;
  for (const u64 size : {0, 1, 2, 3, 5, 31, 33, 127, 129, 255, 257, 511, 512, 513, 2047, 2049, 10007}) {
    const u64 first = ranges.size() << 31;
    ranges.push_back({first, first + size});
  }
  // A few outputs are held over the rounds of a chunk, and many are summed round by round.
  for (const int outputs : {1, 6}) {
    const Kernel kernel = dice(outputs);
    std::vector<Sums> expected;
    for (const PathRange& range : ranges) {
      Sums& sums = expected.emplace_back(outputs);
      for (u64 path = range.first; path < range.end; ++path) {
        for (int output = 0; output < outputs; ++output) {
          const double centred = (std::floor(4 * reference_uniform(kSummedStream, path, 0, output)) - 1) / 2;
          for (int power = 1; power <= kMoments; ++power) sums.add(output, power, std::pow(centred, power));
        }
      }
      sums.carry();
    }
    for (const Precision precision : {Precision::single, Precision::double_}) {
      const std::unique_ptr<Executable> executable = backend.load(kernel, precision);
      for (const u64 chunk : {kRoundPaths, 4 * kRoundPaths}) {
        EXPECT_TRUE(executable->sum(kSummedStream, ranges, chunk, std::vector(outputs, Centring{1, 0.5})) == expected)
            << outputs << " outputs in " << name_of(precision) << ", chunks of " << chunk;
      }
    }
  }
}

TEST_P(Reduction, EqualsAnExactHostSumForAwkwardSizes) { expect_exact_sums(this_backend()); }

TEST(DebugKernels, OnCudaEqualAnExactHostSumToo) {
  if (const std::string reason = reason_to_skip("cuda"); !reason.empty()) GTEST_SKIP() << reason;
  expect_exact_sums(*make_cuda_backend(survey_gpu(0), KernelBuild::debug));
}

TEST_P(Reduction, NoSplitOfARangeChangesAWord) {
  const Kernel kernel = lower(random_program(11));
  const std::vector<Centring> centring(kernel.outputs);
  for (const Precision precision : {Precision::single, Precision::double_}) {
    const std::unique_ptr<Executable> executable = this_backend().load(kernel, precision);
    const std::array<PathRange, 4> ranges{{{0, 20011}, {0, 1024}, {1024, 17408}, {17408, 20011}}};
    std::vector<Sums> sums = executable->sum(kSummedStream, ranges, 1024, centring);
    EXPECT_TRUE(((sums[3] += sums[1]) += sums[2]) == sums[0]);
  }
}

TEST(Threads, TheirNumberChangesNoWord) {
  const Kernel kernel = lower(random_program(12));
  const auto sums_with = [&](int threads) {
    return make_cpu_backend(threads)
        ->load(kernel, Precision::single)
        ->sum(kSummedStream, std::array{PathRange{0, 9001}}, kRoundPaths, std::vector<Centring>(kernel.outputs));
  };
  for (const int threads : {2, 3, 64}) EXPECT_TRUE(sums_with(threads) == sums_with(1));
}

TEST_P(Reduction, CountsEveryPathPastOneGridAndPast32Bits) {
  Builder builder(0);
  builder.output(builder.parameter(1));
  const Kernel kernel = lower(std::move(builder).finish());
  const u64 paths = (u64{1} << 32) + 12345;
  // On the GPU that is eight million blocks, far more than the 65,535 of a grid's other dimensions.
  const u64 chunk = GetParam() == "cuda" ? kRoundPaths : 64 * kRoundPaths;
  const Sums sums = this_backend()
                        .load(kernel, Precision::single)
                        ->sum({}, std::array{PathRange{0, paths}}, chunk, std::array{Centring{}})[0];
  EXPECT_EQ(sums.total(0, 1), paths);
}

TEST_P(Reduction, CountsValuesThatAreNotFiniteButNotThosePastTheEnd) {
  u64 first_bad = 0;
  while (reference_uniform(kSummedStream, first_bad, 0, 0) > 0.01) ++first_bad;
  Builder builder(1);
  builder.output(log(builder.uniform() - 0.01));
  const Kernel kernel = lower(std::move(builder).finish());
  const std::array<PathRange, 2> ranges{{{0, first_bad}, {0, first_bad + 1}}};
  const std::vector<Sums> sums =
      this_backend().load(kernel, Precision::double_)->sum(kSummedStream, ranges, kRoundPaths, std::array{Centring{}});
  EXPECT_TRUE(is_summable(sums[0], 0));
  EXPECT_FALSE(is_summable(sums[1], 0));
}

}  // namespace
}  // namespace pathfold::test
