// Small jobs for the engine's tests.
#pragma once

#include <string>

namespace pathfold::test {

constexpr double kEuropeanCall = 10.450583572185565;
constexpr const char* kPlainModel = "model = 'black_scholes'\nvol = 0.2\n";
constexpr const char* kHestonModel = "model = 'heston'\nv0 = 0.04\nkappa = 1.5\ntheta = 0.04\nxi = 0.6\nrho = -0.7\n";

inline std::string market_with(const std::string& model = kPlainModel) {
  return "[simulation]\npaths = 20011\nseed = 3\n[market]\nrate = 0.05\n[asset.A]\nspot = 100\n" + model;
}

inline std::string call_trade(const std::string& id, const std::string& keys = "type = 'vanilla'\nmaturity = 1") {
  return "[[trade]]\nid = '" + id + "'\noption = 'call'\nstrike = 100\n" + keys + "\n";
}

}  // namespace pathfold::test
