// Single or double precision.
#pragma once

#include <string_view>

namespace pathfold {

// The arithmetic along a path. Tables are always computed in double, and sums are exact.
enum class Precision { single, double_ };

constexpr std::string_view name_of(Precision precision) { return precision == Precision::single ? "single" : "double"; }

}  // namespace pathfold
