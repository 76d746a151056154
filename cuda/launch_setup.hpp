// Fills in what a kernel is launched with.
#pragma once

#include <algorithm>

#include "cuda/launch_arguments.hpp"
#include "exec/backend.hpp"

namespace pathfold {

MathTables make_math_tables();

// At most kMovableTables.
std::vector<TablePlace> movable_tables(const Kernel& kernel);

template <class Real>
std::vector<ScaledCentring<Real>> scaled_centring(std::span<const Centring> centring) {
  std::vector<ScaledCentring<Real>> scaled;
  scaled.reserve(centring.size());
  for (const auto& [shift, scale] : centring)
    scaled.push_back({static_cast<Real>(scale), static_cast<Real>(-shift * scale)});
  return scaled;
}

// All but the addresses and the rounds.
template <class Real>
LaunchArguments<Real> launch_arguments(const Kernel& kernel, Stream stream, PathRange range) {
  LaunchArguments<Real> arguments{.first_path = range.first,
                                  .end_path = range.end,
                                  .first_factor_word = factor_word(stream.purpose, 0),
                                  .steps = kernel.steps,
                                  .outputs = kernel.outputs};
  for (int round = 0; round < kPhiloxRounds; ++round) arguments.keys[round] = round_key(stream.seed, round);
  std::copy_n(kernel.constants.begin(), std::min<std::size_t>(kernel.constants.size(), kInlineConstants),
              arguments.inline_constants);
  std::ranges::copy(movable_tables(kernel), arguments.tables);
  return arguments;
}

}  // namespace pathfold
