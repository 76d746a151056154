#include "models/registry.hpp"

#include <array>

#include "models/black_scholes.hpp"
#include "models/heston.hpp"
#include "models/jumps.hpp"
#include "models/local_vol.hpp"
#include "models/sabr.hpp"

namespace pathfold {

std::span<const ModelKind> built_in_models() {
  static constexpr std::array kinds{
      ModelKind{"black_scholes", read_black_scholes},
      ModelKind{"heston", read_heston},
      ModelKind{"merton", read_merton},
      ModelKind{"bates", read_bates},
      ModelKind{"sabr", read_sabr},
      ModelKind{"local_vol", read_local_vol},
  };
  return kinds;
}

}  // namespace pathfold
