// Runs the rows of a book on the CPU.
#pragma once

#include <memory>

#include "cpu/simd.hpp"
#include "exec/rows.hpp"

namespace pathfold {

std::unique_ptr<RowExecutable> load_cpu_rows(const RowProgram& program, Precision precision, const SimdTarget& target,
                                             int threads);

}  // namespace pathfold
