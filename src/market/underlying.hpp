// What the market says about one asset, whatever its model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/errors.hpp"
#include "market/curve.hpp"

namespace pathfold {

// At `time` the spot becomes spot * (1 - fraction) - amount, but no less than zero.
struct Dividend {
  double time = 0;
  double amount = 0;
  double fraction = 0;
};

struct Fixing {
  double time = 0;
  double value = 0;
};

struct Underlying {
  std::string name;
  Place place;
  double spot = 0;
  Curve dividend_yield;
  std::vector<Dividend> dividends;  // after today, in time order
  std::vector<Fixing> history;      // up to today, in time order

  // The fixing within kSameTime of `time`.
  std::optional<double> fixing_at(double time) const;
};

}  // namespace pathfold
