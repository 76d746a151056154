// Single precision takes the same draws as double, so each product's two prices differ only by rounding.
#include <cmath>

#include "harness.hpp"

namespace pathfold::test {
namespace {

TEST(Precision, SingleFollowsDoubleForEveryPathDependentProduct) {
  const std::string call = "option = 'call'; strike = 4000; maturity = 1;";
  const std::vector<std::string> trades{
      call + "type = 'asian'; fixings = 252",
      call + "type = 'asian'; fixings = 252; average = 'geometric'",
      call + "type = 'barrier'; knock = 'down_in'; barrier = 3990; monitoring = 'continuous'",
      call + "type = 'double_barrier'; knock = 'out'; lower = 3800; upper = 4400; monitoring = 'continuous'",
      call + "type = 'lookback'; monitoring = 'continuous'",
      "type = 'cliquet'; maturity = 1; resets = 252; local_floor = 0",
      "type = 'variance_swap'; maturity = 1; fixings = 252; strike = 0",
      "type = 'autocall'; maturity = 1; observations = 1; coupon = 0.1; coupon_level = 0; call_level = 9; knock_in = "
      "0.98; monitoring = 'continuous'"};
  for (const double vol : {0.0, 0.05}) {
    Market m{.spot = 4000, .vol = vol, .rate = 0.03, .paths = 2048};
    const auto in_double = price_all(m, trades);
    m.simulation_keys = "precision = 'single'";
    const auto in_single = price_all(m, trades);
    for (std::size_t i = 0; i < trades.size(); ++i) {
      const double expected = in_double[i].price.mean;
      // Without volatility, the variance swap squares returns of 1e-4, which a float holds to three digits.
      EXPECT_NEAR(in_single[i].price.mean, expected, 5e-5 * std::abs(expected) + 1e-9) << trades[i] << ", vol " << vol;
    }
  }
}

}  // namespace
}  // namespace pathfold::test
