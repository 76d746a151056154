// Training paths in a GPU's memory.
#pragma once

#include <memory>

#include "cuda/gpu.hpp"
#include "exec/path_store.hpp"

namespace pathfold {

// It keeps its kernels and its memory from trade to trade. The GPU must outlive it.
std::unique_ptr<PathStore> make_cuda_path_store(Gpu& gpu);

}  // namespace pathfold
