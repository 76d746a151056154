// A call or put with a barrier on each side.
#include <fmt/core.h>

#include "products/catalogue.hpp"
#include "products/knock.hpp"

namespace pathfold {

Contract read_double_barrier(Fields& fields, std::span<const AssetName> assets) {
  const bool is_in = fields.choice("knock", {"out", "in"}) == "in";
  const double lower = fields.number("lower", kPositive);
  const double upper = fields.number("upper", kPositive);
  if (fields.is_good("lower") && fields.is_good("upper") && upper <= lower) {
    fields.problem("upper", fmt::format("found {}; expected more than `lower`, which is {}", upper, lower));
  }
  return read_knock_option(fields, assets, {is_in, lower, upper});
}

}  // namespace pathfold
