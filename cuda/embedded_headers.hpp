// The headers that kernels include, built into the program: a compute node may have no toolkit and no source tree.
#pragma once

#include <span>

namespace pathfold {

struct EmbeddedHeader {
  const char* name;
  const char* text;
};

std::span<const EmbeddedHeader> embedded_headers();

}  // namespace pathfold
