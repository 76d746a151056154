// Continuous monitoring under a skew, against identities that hold for every continuous martingale.
#include <array>

#include "model_jobs.hpp"

namespace pathfold::test {
namespace {

// A knock-out struck at its barrier is the stopped spot. For an extreme M, M (2 S - M) is a martingale (Azema and Yor).
void expect_martingale_identities(const std::string& model) {
  const std::string watch = "maturity = 1; type = 'barrier'; monitoring = 'continuous'; ";
  const auto extreme = [](const std::string& further, const std::string& name) {
    return fmt::format(
        "maturity = 1; type = 'script'; script = '''m = 100; throughout {{ m = {}(m, {}) }}; "
        "on maturity {{ pay m * (2 * spot - m) - 200 * (spot - 100) }}'''",
        further, name);
  };
  const std::vector<Estimate> found =
      ModelJob{.assets = {"spot = 100; " + model},
               .trades = {watch + "option = 'call'; knock = 'down_out'; barrier = 97; strike = 97",
                          watch + "option = 'put'; knock = 'up_out'; barrier = 103; strike = 103",
                          extreme("min", "lowest_spot"), extreme("max", "highest_spot")},
               .market = "rate = 0",
               .simulation = "steps_per_year = 32",
               .paths = 400'000}
          .prices();
  const std::array expected{3.0, 3.0, 1e4, 1e4};
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(agrees(found[i], expected[i])) << "trade " << i;
}

// The steps are so long that a bridge of constant variance fails.
TEST(SkewedBridge, Heston) {
  expect_martingale_identities("model = 'heston'; v0 = 0.04; theta = 0.04; kappa = 2; xi = 0.3; rho = -0.9");
}

TEST(SkewedBridge, Sabr) {
  expect_martingale_identities("model = 'sabr'; alpha = 0.2; beta = 1; nu = 0.7; rho = -0.9");
  expect_martingale_identities("model = 'sabr'; alpha = 2; beta = 0.5; nu = 0.7; rho = -0.9");
}

TEST(SkewedBridge, LocalVol) {
  expect_martingale_identities(
      "model = 'local_vol'; surface = {times = [1], strikes = [80, 100, 120], vols = [[0.265, 0.2, 0.155]]}");
}

}  // namespace
}  // namespace pathfold::test
