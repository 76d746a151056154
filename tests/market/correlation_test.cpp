#include "market/correlation.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

namespace pathfold {
namespace {

// The largest entry of L L' less the matrix.
double factor_error(const Correlation& matrix) {
  const std::size_t size = matrix.size();
  const std::vector<double> factor = matrix.lower_factor();
  double worst = 0;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      if (j > i && factor[i * size + j] != 0) return 1;
      const double product = std::inner_product(&factor[i * size], &factor[i * size] + size, &factor[j * size], 0.0);
      const double error = std::abs(product - matrix(i, j));
      if (std::isnan(error)) return 1;
      worst = std::max(worst, error);
    }
  }
  return worst;
}

// The cosines between random vectors, each `spread` away from the one before, rounded to a multiple of `grain`.
Correlation random_correlation(std::mt19937_64& random, std::size_t size, std::size_t rank, double spread,
                               double grain) {
  std::normal_distribution<double> normal;
  std::vector<std::vector<double>> vectors;
  std::vector<double> next(rank, 0.0);
  while (vectors.size() < size) {
    for (double& part : next) part += (vectors.size() % 3 == 0 ? 1 : spread) * normal(random);
    const double length = std::sqrt(std::inner_product(next.begin(), next.end(), next.begin(), 0.0));
    for (double& part : next) part /= length;
    vectors.push_back(next);
  }
  std::vector<double> entries;
  for (const auto& row : vectors) {
    for (const auto& column : vectors) {
      const double cosine = std::inner_product(row.begin(), row.end(), column.begin(), 0.0);
      entries.push_back(&row == &column ? 1 : std::round(cosine / grain) * grain);
    }
  }
  return {size, entries};
}

TEST(Correlation, TwoAssetsHaveTheTextbookFactor) {
  EXPECT_THAT(Correlation(2, -0.6).lower_factor(), testing::Pointwise(testing::DoubleEq(), {1.0, 0.0, -0.6, 0.8}));
  EXPECT_THAT(Correlation(2, 0.0).lower_factor(), testing::ElementsAre(1, 0, 0, 1));
}

TEST(Correlation, PerfectlyCorrelatedAssetsShareOneDraw) {
  EXPECT_THAT(Correlation(3, 1.0).lower_factor(), testing::ElementsAre(1, 0, 0, 1, 0, 0, 1, 0, 0));
}

TEST(Correlation, EqualCorrelationsHaveTheKnownEigenvalue) {
  EXPECT_NEAR(Correlation(5, -0.5).smallest_eigenvalue(), -1, 1e-14);
  EXPECT_NEAR(Correlation(5, 0.3).smallest_eigenvalue(), 0.7, 1e-14);
  EXPECT_GT(Correlation(101, -0.01).smallest_eigenvalue(), kLowestEigenvalue);
  EXPECT_LT(factor_error(Correlation(101, -0.01)), 1e-12);
}

TEST(Correlation, AmongReordersRowsAndColumns) {
  const Correlation matrix(3, {1, 0.1, 0.2, 0.1, 1, 0.3, 0.2, 0.3, 1});
  EXPECT_EQ(matrix.among(std::vector{2, 0})(0, 1), 0.2);
  EXPECT_FALSE(matrix.is_identity());
  EXPECT_TRUE(matrix.among(std::vector{1}).is_identity());
}

TEST(Correlation, FactorReproducesSingularAndNearlySingularMatrices) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 400; ++trial) {
    const std::size_t size = 2 + random() % 24;
    const Correlation matrix =
        random_correlation(random, size, 1 + random() % size, std::pow(10, -(trial % 10)), 0x1p-53);
    ASSERT_GT(matrix.smallest_eigenvalue(), kLowestEigenvalue) << trial;
    ASSERT_LT(factor_error(matrix), 1e-12) << trial;
  }
}

TEST(Correlation, FactorStaysCloseToAMatrixThatRoundingMadeIndefinite) {
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 400; ++trial) {
    const Correlation matrix = random_correlation(random, 20, 1 + random() % 10, std::pow(10, -(trial % 10)), 1e-10);
    ASSERT_GT(matrix.smallest_eigenvalue(), kLowestEigenvalue) << trial;
    ASSERT_LT(factor_error(matrix), 1e-8) << trial;
  }
}

}  // namespace
}  // namespace pathfold
