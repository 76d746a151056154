// Whether a GPU, its driver and the toolkit fit together, and if not, why in words.
#pragma once

#include <optional>
#include <string>

#include "cuda/compiler.hpp"

namespace pathfold {

struct Installation {
  int driver_version = 0;
  int toolkit_version = 0;  // of this build
  int gpu_architecture = 0;
  CompilerFacts compiler;
};

// "13.0"
std::string version_text(int version);

// The newest architecture that the compiler knows and whose machine code the GPU runs.
std::optional<int> target_architecture(int gpu_architecture, const CompilerFacts& compiler);

// Empty if all fits.
std::string describe_mismatch(const Installation& installation);

}  // namespace pathfold
