// Identities that hold on every path, under models that jump, have a random variance, or stop at zero.
#include <algorithm>

#include "harness.hpp"
#include "support/pricing.hpp"

namespace pathfold::test {
namespace {

// The jobs have no interest, so that a sure flow is worth its amount.
std::vector<double> prices_under(const std::string& model, const std::string& precision,
                                 const std::vector<std::string>& trades) {
  std::string text = job_text({.rate = 0, .simulation_keys = precision, .paths = 4096}, trades);
  const std::size_t from = text.find("model =");
  text.replace(from, text.find("[[trade]]") - from, "spot = 100;" + model + ";");
  std::ranges::replace(text, ';', '\n');
  std::vector<double> prices;
  // The identities need all trades on the same paths.
  for (const TradeResult& trade : price(text, {"simulation.importance_sampling=false"}).trades)
    prices.push_back(trade.price.mean);
  return prices;
}

TEST(OtherModels, PathIdentitiesAndBoundsHold) {
  const std::string call = "option = 'call'; strike = 100; maturity = 1;";
  const std::string range = call + "type = 'double_barrier'; lower = 60; upper = 170; monitoring = 'continuous';";
  const std::vector<std::string> trades{
      call + "type = 'vanilla'",
      range + "knock = 'in'",
      range + "knock = 'out'",
      call + "type = 'lookback'; monitoring = 12",
      call + "type = 'lookback'; monitoring = 'continuous'",
      "type = 'lookback'; option = 'put'; strike = 0; maturity = 1; monitoring = 'continuous'",
      "type = 'cliquet'; maturity = 1; resets = 12; local_floor = -0.1; local_cap = 0",
      "type = 'variance_swap'; maturity = 1; fixings = 12; strike = 0; cap = 0.5"};
  for (const std::string model : {"model = 'sabr'; alpha = 9; beta = 0.5; rho = -0.3; nu = 0.6",
                                  "model = 'heston'; v0 = 0.04; kappa = 0.5; theta = 0.04; xi = 1; rho = -0.9",
                                  "model = 'merton'; vol = 0; jump_intensity = 2; jump_mean = -0.1; jump_vol = 0.3"}) {
    for (const std::string precision : {"precision = 'double'", "precision = 'single'"}) {
      SCOPED_TRACE(model + " " + precision);
      const std::vector<double> found = prices_under(model, precision, trades);
      EXPECT_NEAR(found[1] + found[2], found[0], 1e-4);
      EXPECT_GT(found[2], 0);
      EXPECT_GT(found[3], found[0]);
      EXPECT_GT(found[4], found[3]);
      EXPECT_EQ(found[5], 0) << "the lowest spot is never negative";
      EXPECT_TRUE(-1.2 < found[6] && found[6] < 0) << found[6];
      EXPECT_TRUE(0 < found[7] && found[7] < 0.25) << found[7];
    }
  }
}

}  // namespace
}  // namespace pathfold::test
