// Runs the rows of a book on a GPU.
#pragma once

#include <memory>

#include "cuda/gpu.hpp"
#include "exec/rows.hpp"

namespace pathfold {

// By set, and then the kernel that sums totals.
std::vector<std::string> row_sources(const RowProgram& program, Precision precision);

std::unique_ptr<RowExecutable> load_cuda_rows(const RowProgram& program, Precision precision, Gpu& gpu);

}  // namespace pathfold
