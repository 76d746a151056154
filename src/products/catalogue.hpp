// The readers of the built-in products, each defined in the file of its name.
#pragma once

#include "products/registry.hpp"

namespace pathfold {

ProductReader read_vanilla;
ProductReader read_digital;
ProductReader read_forward_start;
ProductReader read_asian;
ProductReader read_barrier;
ProductReader read_double_barrier;
ProductReader read_lookback;
ProductReader read_basket;
ProductReader read_best_of;   // rainbow.cpp
ProductReader read_worst_of;  // rainbow.cpp
ProductReader read_cliquet;
ProductReader read_variance_swap;
ProductReader read_autocall;

}  // namespace pathfold
