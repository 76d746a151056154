// A call or put that touching a barrier ends or begins: what single and double barriers share.
#pragma once

#include <optional>

#include "products/terms.hpp"

namespace pathfold {

struct Knock {
  bool is_in = false;
  std::optional<double> lower;
  std::optional<double> upper;
};

// Reads the option, its monitoring and its rebate.
Contract read_knock_option(Fields& fields, std::span<const AssetName> assets, Knock knock);

}  // namespace pathfold
