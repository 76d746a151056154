#include "core/sums.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace pathfold {
namespace {

std::vector<double> wild_terms(std::mt19937_64& random, int count) {
  std::vector<double> terms(count);
  for (double& term : terms) {
    term = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), static_cast<int>(random() % 240) - 120);
  }
  return terms;
}

Sums sum_of(std::span<const double> terms) {
  Sums sums(1);
  for (const double term : terms) sums.add(0, 1, term);
  sums.carry();
  return sums;
}

TEST(Sums, NoOrderOrGroupingChangesAWord) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<double> terms = wild_terms(random, 200);
    const Sums whole = sum_of(terms);
    std::ranges::shuffle(terms, random);
    const std::size_t split = random() % terms.size();
    Sums parts = sum_of(std::span(terms).first(split));
    parts += sum_of(std::span(terms).subspan(split));
    EXPECT_EQ(parts, whole);
  }
}

TEST(Sums, OneTermSurvivesTheCancellationOfAllOthers) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> terms = wild_terms(random, 21);
    const double survivor = terms.back();
    for (int i = 0; i < 20; ++i) terms.push_back(-terms[i]);
    EXPECT_EQ(sum_of(terms).total(0, 1), survivor);
  }
}

TEST(Sums, TheLargestTermsHaveRoomForEveryChunkOfTheLargestRun) {
  const double largest = std::nextafter(std::ldexp(1.0, kSumLimitBit), 0.0);
  Sums sums = sum_of(std::array{-largest});
  for (int doubling = 0; doubling < 44; ++doubling) sums += Sums(sums);
  EXPECT_EQ(sums.total(0, 1), -std::ldexp(largest, 44));
}

TEST(Sums, CountsWhatItCannotAdd) {
  const double infinity = std::numeric_limits<double>::infinity();
  const Sums sums = sum_of(std::array{1.5, infinity, -infinity, std::nan(""), 1e300, 0.0, -0.0, 5e-324});
  EXPECT_EQ(sums.rejected(0, 1), 4);
  EXPECT_EQ(sums.total(0, 1), 1.5);
}

}  // namespace
}  // namespace pathfold
