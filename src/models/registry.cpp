#include "models/registry.hpp"

#include <array>

#include "models/black_scholes.hpp"
#include "models/heston.hpp"

namespace pathfold {

std::span<const ModelKind> built_in_models() {
  static constexpr std::array kinds{
      ModelKind{"black_scholes", read_black_scholes},
      ModelKind{"heston", read_heston},
  };
  return kinds;
}

}  // namespace pathfold
