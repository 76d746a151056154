#include "products/registry.hpp"

#include "products/catalogue.hpp"

namespace pathfold {

std::span<const ProductKind> built_in_products() {
  static constexpr ProductKind kProducts[] = {
      {"vanilla", read_vanilla},   {"digital", read_digital}, {"forward_start", read_forward_start},
      {"asian", read_asian},       {"barrier", read_barrier}, {"double_barrier", read_double_barrier},
      {"lookback", read_lookback}, {"basket", read_basket},   {"best_of", read_best_of},
      {"worst_of", read_worst_of}, {"cliquet", read_cliquet}, {"variance_swap", read_variance_swap},
      {"autocall", read_autocall},
  };
  return kProducts;
}

}  // namespace pathfold
