// Prices one Asian call at three strikes.
#include <cstdio>
#include <pathfold/pathfold.hpp>

constexpr const char* kJob = R"(
simulation = { paths = 1e5, seed = 42 }
market = { rate = 0.05 }
asset.SPX = { model = "black_scholes", spot = 100, vol = 0.2 }
trade = [{ id = "asian", type = "asian", option = "call", strike = 100, maturity = 1.0, fixings = 252 }]
)";

int main() {
  try {
    for (const int strike : {90, 100, 110}) {
      pathfold::PricingOptions options;
      options.settings = {"trade.strike=" + std::to_string(strike)};
      const pathfold::Figure price = pathfold::price_text(kJob, options).trades.at(0).price;
      std::printf("strike %3d: %.3f +- %.3f\n", strike, price.value, price.std_error);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
