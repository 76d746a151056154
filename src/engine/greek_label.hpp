// What a Greek is the derivative by.
#pragma once

#include <limits>
#include <memory>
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

// All but the number. Trades share it, as a book has millions of Greeks.
struct GreekTitle {
  std::string name;  // such as delta:SPX or theta
  GreekLabel label;
  std::string method;  // see docs/greeks.md
};
using SharedGreekTitle = std::shared_ptr<const GreekTitle>;

// The method of a total whose trades do not all have the same.
constexpr const char* kMixedMethods = "mixed";

}  // namespace pathfold
