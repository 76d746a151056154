// What a Greek is the derivative by.
#pragma once

#include <limits>
#include <string>

namespace pathfold {

struct GreekLabel {
  // delta, gamma, cross_gamma, vega, rho, dividend_rho, dividend, parameter, correlation or theta
  std::string kind;
  std::string asset;
  std::string other;                                       // a second asset, or the name of a parameter
  double time = std::numeric_limits<double>::quiet_NaN();  // of a pillar, a node or a dividend
  double strike = std::numeric_limits<double>::quiet_NaN();
};

}  // namespace pathfold
