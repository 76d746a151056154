// The loops that train exercise rules on the CPU.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>

#include "cpu/column_simd.hpp"
#include "exec/backend.hpp"

namespace pathfold::test {
namespace {

TEST(ColumnLoops, DotProductsAreRightAndHaveTheSameBitsOnAllInstructionSets) {
  constexpr int kStride = kRoundPaths + 3;
  std::mt19937 random(1);
  for (int count = 1; count <= 13; ++count) {
    std::vector<double> columns(static_cast<std::size_t>(count) * kStride);
    for (double& number : columns) number = std::normal_distribution()(random);
    std::vector<double> first;
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      if (target != HWY_SSSE3 && target != HWY_AVX2 && target != HWY_AVX3 && target != HWY_STATIC_TARGET) continue;
      hwy::SetSupportedTargetsForTest(target);
      const ColumnLoops loops = choose_column_loops();
      hwy::SetSupportedTargetsForTest(0);
      std::vector<double> products(static_cast<std::size_t>(count) * count);
      loops.dot_products(products.data(), columns.data(), count, kStride);
      if (first.empty()) first = products;
      EXPECT_EQ(products, first);
    }
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j <= i; ++j) {
        double plain = 0;
        for (u64 path = 0; path < kRoundPaths; ++path)
          plain += columns[i * kStride + path] * columns[j * kStride + path];
        EXPECT_NEAR(first.at(i * count + j), plain, 1e-11);
      }
    }
  }
}

}  // namespace
}  // namespace pathfold::test
