#pragma once

#include <memory>

#include "cuda/gpu.hpp"
#include "exec/rows.hpp"

namespace pathfold {

std::unique_ptr<RowExecutable> load_cuda_rows(const RowProgram& program, Precision precision, Gpu& gpu);

}  // namespace pathfold
