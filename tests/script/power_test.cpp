// Powers of negative numbers.
#include "script_jobs.hpp"

namespace pathfold::test {
namespace {

TEST(Power, ANegativeBaseTakesAnyWholeExponent) {
  const auto power_for = [](double exponent) {
    return price(kStillMarket + script_trade("on maturity { pay (spot - 102)^p }",
                                             fmt::format("asset = 'A'\nparameters.p = {}", exponent)))
        .trades[0]
        .price.mean;
  };
  for (const double exponent : {0, 2, 3, -3, 21}) {
    EXPECT_NEAR(power_for(exponent) / std::pow(-2, exponent), 1, 1e-13) << exponent;
  }
  EXPECT_THROW(power_for(2.5), RunError);
}

}  // namespace
}  // namespace pathfold::test
