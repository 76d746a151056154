// Writes a kernel as CUDA C++. Only the kernel's structure reaches the text: no data, and nothing that a user wrote.
#pragma once

#include <string>

#include "core/precision.hpp"
#include "program/kernel.hpp"

namespace pathfold {

enum class KernelUse { sum, sample };

// The source defines the entry point `run_paths`, which takes LaunchArguments.
std::string emit_cuda(const Kernel& kernel, Precision precision, KernelUse use);

}  // namespace pathfold
