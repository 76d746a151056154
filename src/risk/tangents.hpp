// Forward differentiation: adds to a program the derivatives of some of its values by one input.
#pragma once

#include <span>
#include <vector>

#include "program/builder.hpp"
#include "risk/dependence.hpp"

namespace pathfold {

// One for each node of `roots`. It is the literal 0 where the input has no effect.
std::vector<Value> add_tangents(Builder& builder, const DataSlopes& input, std::span<const int> roots);

struct Derivative {
  int node = 0;
  int input = 0;
};
// One for each of `wanted`.
std::vector<Value> add_tangents(Builder& builder, std::span<const DataSlopes> inputs,
                                std::span<const Derivative> wanted);

}  // namespace pathfold
