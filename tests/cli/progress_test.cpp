// The progress display, fed with made-up times.
#include "cli/progress.hpp"

#include <gmock/gmock.h>

namespace pathfold {
namespace {

// All that is printed for a run of a million paths a second, with an update each second.
std::vector<std::string> progress_output(std::optional<int> width, u64 seconds) {
  std::vector<std::string> printed;
  {
    ProgressDisplay display(
        Precision::double_, [width] { return width; }, [&](std::string_view text) { printed.emplace_back(text); });
    for (u64 second = 0; second <= seconds; ++second) {
      display.update({second * 1'000'000, seconds * 1'000'000, static_cast<double>(second), {5.78123, 0.0012}});
    }
  }
  return printed;
}

TEST(Progress, ATerminalGetsABarThatIsWipedAtTheEnd) {
  const std::vector<std::string> printed = progress_output(80, 4);
  EXPECT_EQ(printed.at(1), "\r[#########.........]  50%  5.7812 +- 0.0012  2 s left  1M paths/s\x1b[K");
  EXPECT_EQ(printed.back(), "\r\x1b[K");
}

TEST(Progress, TheBarNeverWraps) {
  for (int width = 1; width < 130; ++width) {
    for (const std::string& line : progress_output(width, 3)) EXPECT_LT(std::ssize(line) - 4, width);
  }
}

TEST(Progress, ALogGetsFewPlainLines) {
  EXPECT_THAT(progress_output(std::nullopt, 4), testing::IsEmpty());
  const std::vector<std::string> printed = progress_output(std::nullopt, 3600);
  EXPECT_EQ(printed.at(0), "  0%  5.7812 +- 0.0012  59 min 55 s left  1M paths/s\n");
  EXPECT_LT(printed.size(), 15);
}

}  // namespace
}  // namespace pathfold
