// Writes a kernel as CUDA C++. No number of the kernel's data reaches the text, and nothing that a user wrote.
#pragma once

#include <string>

#include "core/precision.hpp"
#include "exec/rows.hpp"

namespace pathfold {

enum class KernelUse { sum, sample };

// The source defines the entry point `run_paths`, which takes LaunchArguments.
std::string emit_cuda(const Kernel& kernel, Precision precision, KernelUse use);

// The same for a kernel that stores the outputs of `paths` paths, in whole rounds.
std::string emit_recording_kernel(const Kernel& kernel, Precision precision, u64 paths);

// These take RowArguments.
std::string emit_row_kernel(const RowSet& set, Precision precision);
std::string emit_totals_kernel(Precision precision);
// Turns the slots of an adjoint sweep into outputs.
std::string emit_projection_kernel(Precision precision);
// Its entry point `count_paths` takes CountArguments.
std::string emit_counting_kernel(Precision precision);

}  // namespace pathfold
