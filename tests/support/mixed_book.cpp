#include "support/mixed_book.hpp"

#include <array>
#include <random>

namespace pathfold::test {

std::string mixed_market() {
  const std::string heston = "spot = 100\nv0 = 0.04\nkappa = 1.5\ntheta = 0.04\nxi = 0.4\nrho = -0.6\n";
  return "[simulation]\npaths = 9001\nseed = 5\n[market]\nrate = 0.03\ncorrelation = 0.4\n"
         "[asset.A]\nmodel = 'black_scholes'\nspot = 100\nvol = 0.2\n"
         "[asset.B]\nmodel = 'black_scholes'\nspot = 100\nvol = {times = [0.5, 2], values = [0.35, 0.3]}\n"
         "dividends = {times = [0.4], amounts = [2]}\n"
         "[asset.H]\nmodel = 'heston'\n" +
         heston + "[asset.J]\nmodel = 'bates'\n" + heston + "jump_intensity = 0.5\njump_mean = -0.1\njump_vol = 0.1\n";
}

std::string mixed_book(int rows, const std::string& assets, unsigned seed) {
  // type, cash, fixings, knock, barrier, monitoring
  constexpr std::array kKinds{"vanilla,,,,,",
                              "digital,3,,,,",
                              "asian,,12,,,",
                              "asian,,4,,,",
                              "barrier,,,down_out,80,12",
                              "barrier,,,up_in,125,continuous",
                              "lookback,,,,,continuous",
                              "lookback,,,,,6"};
  std::mt19937 random(seed);
  std::string text =
      "id,type,cash,fixings,knock,barrier,monitoring,asset,assets,option,strike,maturity,quantity,netting_set,vol\n";
  for (int row = 0; row < rows; ++row) {
    const char asset = assets[random() % assets.size()];
    text += "t" + std::to_string(row) + ",";
    text += asset == 'B' && random() % 3 == 0 ? "worst_of,,,,,,,\"A,B\""
                                              : std::string(kKinds[random() % kKinds.size()]) + "," + asset + ",";
    text += random() % 2 == 0 ? ",call," : ",put,";
    text += std::to_string(85 + random() % 30) + (random() % 2 == 0 ? ",0.5," : ",1,");
    text += std::to_string(static_cast<int>(random() % 7) - 2) + "," + std::array{"", "north", "south"}[random() % 3];
    text += asset == 'A' && random() % 4 == 0 ? ",0." + std::to_string(11 + random() % 30) + "\n" : ",\n";
  }
  return text;
}

}  // namespace pathfold::test
