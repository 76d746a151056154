// A call or put with one barrier.
#include "products/catalogue.hpp"
#include "products/knock.hpp"

namespace pathfold {

Contract read_barrier(Fields& fields, std::span<const AssetName> assets) {
  const std::string kind = fields.choice("knock", {"down_out", "down_in", "up_out", "up_in"});
  Knock knock{.is_in = kind.ends_with("_in")};
  (kind.starts_with("down_") ? knock.lower : knock.upper) = fields.number("barrier", kPositive);
  return read_knock_option(fields, assets, knock);
}

}  // namespace pathfold
