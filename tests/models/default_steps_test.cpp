// The models ask for fine steps only where those remove a bias, and a job's own choice overrides them.
#include "model_jobs.hpp"

namespace pathfold::test {
namespace {

constexpr const char* kWatchedTrade = "type = 'lookback'; option = 'call'; maturity = 1; monitoring = 'continuous'";
constexpr const char* kJumpyAsset =
    "model = 'merton'; spot = 100; vol = 0.2; jump_intensity = 1; jump_mean = -0.12; jump_vol = 0.16";
constexpr const char* kSharpSmileAsset =
    "model = 'local_vol'; spot = 100; surface = {times = [0.05, 1], strikes = [90, 95, 100, 105, 110], "
    "vols = [[0.3, 0.26, 0.22, 0.19, 0.18], [0.24, 0.23, 0.22, 0.21, 0.2]]}";

std::vector<double> grid_of(std::string asset, std::string trade, std::string simulation = "") {
  const ModelJob job{
      .assets = {std::move(asset)}, .trades = {std::move(trade)}, .simulation = std::move(simulation), .paths = 4};
  return price(job.text()).times;
}

TEST(DefaultSteps, JumpsRefineOnlyContinuousMonitoring) {
  EXPECT_EQ(grid_of(kJumpyAsset, call_trade(100, 1)).size(), 2U);
  EXPECT_EQ(grid_of(kJumpyAsset, kWatchedTrade).size(), 501U);
  EXPECT_EQ(grid_of(kJumpyAsset, kWatchedTrade, "steps_per_year = 10").size(), 11U);
}

TEST(DefaultSteps, HestonIsFinerOnShortPeriodsAndUnderAWatchWhenItsVarianceIsRestless) {
  const std::string asset = "model = 'heston'; spot = 100; v0 = 0.04; theta = 0.04; kappa = 1; xi = 1; rho = -0.7";
  EXPECT_EQ(grid_of(asset, call_trade(100, 1)).size(), 1 + 64U);
  EXPECT_EQ(grid_of(asset, "type = 'cliquet'; resets = 50; maturity = 1").size(), 1 + 400U);
  EXPECT_EQ(grid_of(asset, kWatchedTrade).size(), 1 + 600U);
}

TEST(DefaultSteps, LocalVolIsFinerWhileTheSmileIsSharp) {
  const std::vector<double> times = grid_of(kSharpSmileAsset, call_trade(100, 1));
  EXPECT_LT(2 * times[1], 1 - times[times.size() - 2]);
  EXPECT_EQ(grid_of(kSharpSmileAsset, call_trade(100, 1), "steps_per_year = 1"), (std::vector{0.0, 0.05, 1.0}));
}

}  // namespace
}  // namespace pathfold::test
