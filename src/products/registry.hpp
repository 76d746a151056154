// The built-in products by name.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/fields.hpp"
#include "products/contract.hpp"

namespace pathfold {

// An asset that a trade may name.
struct AssetName {
  std::string name;
  std::vector<std::string> state_names;  // what Scene::model_state knows
  bool has_zero_fixing = true;           // false if neither today's spot nor any in its history is 0
  std::vector<double> dividend_times;    // after today
};

// Reads a [[trade]] table, apart from id, type and quantity. The result is used only if no problem was recorded.
using ProductReader = Contract(Fields& fields, std::span<const AssetName> assets);

struct ProductKind {
  std::string_view name;
  ProductReader* read;
};

std::span<const ProductKind> built_in_products();

}  // namespace pathfold
