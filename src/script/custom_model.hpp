// The model whose equations the user writes: model = "custom".
#pragma once

#include "models/registry.hpp"

namespace pathfold {

ModelReader read_custom_model;

}  // namespace pathfold
