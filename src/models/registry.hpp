// The built-in models by name.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "input/fields.hpp"
#include "models/model.hpp"

namespace pathfold {

// Reads the model's own keys of an [asset] table. The result is used only if no problem was recorded.
using ModelReader = std::shared_ptr<const Model>(Fields& fields, const Underlying& underlying, const Curve& rate);

struct ModelKind {
  std::string_view name;
  ModelReader* read;
};

std::span<const ModelKind> built_in_models();

}  // namespace pathfold
