#include "core/threads.hpp"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/large_arrays.hpp"

namespace pathfold::test {
namespace {

TEST(ThreadLimit, HoldsOnTheThreadsThatLoopsStartAndEndsWithItsScope) {
  const int unlimited = default_thread_count();
  {
    const ThreadLimit limit(1);
    run_on_threads(3, [] { EXPECT_EQ(default_thread_count(), 1); });
  }
  EXPECT_EQ(default_thread_count(), unlimited);
}

TEST(Runs, CoverEachItemOnce) {
  for (const std::size_t count : {0, 1, 7, 8, 9, 100}) {
    std::vector<int> visits(count);
    for_each_run(count, 8, [&](std::size_t item, std::size_t end) {
      for (; item < end; ++item) ++visits.at(item);
    });
    EXPECT_EQ(visits, std::vector(count, 1));
  }
}

TEST(LargeArrays, KeepWhatTheyHold) {
  constexpr std::size_t kSize = 20'000'001;
  std::string text = "kept";
  reserve_large(text, kSize);
  EXPECT_STREQ(text.c_str(), "kept");
  EXPECT_GE(text.capacity(), kSize);
  resize_large(text, kSize);
  EXPECT_TRUE(text == "kept" + std::string(kSize - 4, 0));
}

}  // namespace
}  // namespace pathfold::test
