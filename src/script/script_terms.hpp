// What a scripted trade gives besides its text: assets, dates and parameters.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "products/terms.hpp"

namespace pathfold::script {

// A name that the trade defines for its script.
struct Given {
  enum class Kind { number, per_asset, per_date, dates, broken };  // `broken` already has its problem

  Kind kind = Kind::broken;
  std::vector<double> values;  // for `dates`, the times
  std::string schedule;        // of `per_date`
  std::optional<Place> place;  // none if it need not be used
};

struct ScriptTerms {
  std::vector<int> asset_indices;
  std::vector<AssetName> assets;  // of this trade; none if they could not be read
  Expiry expiry;
  Window window;
  std::map<std::string, Given, std::less<>> names;
};

ScriptTerms read_script_terms(Fields& fields, std::span<const AssetName> assets);

// The names with a meaning of their own, besides the dates `today`, `start` and `maturity`.
std::span<const std::string_view> built_in_names();

// Records a problem and returns false unless the key can be a name in a script or formula.
bool check_name(Fields& table, const std::string& key, bool is_taken);

}  // namespace pathfold::script
