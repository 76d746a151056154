// NVRTC: from a kernel's source to machine code for one architecture. It needs no GPU or driver.
#pragma once

#include <string>
#include <vector>

#include "cuda/cuda_backend.hpp"
#include "cuda/kernel_cache.hpp"

namespace pathfold {

// Versions are CUDA's own numbers, 1000 major + 10 minor; architectures are 10 major + minor.
struct CompilerFacts {
  int version = 0;  // 0 if NVRTC was not found
  std::vector<int> architectures;
};

CompilerFacts find_compiler();
// The file that `find_compiler` looks for.
std::string compiler_library_name();

struct CompileTarget {
  int architecture = 0;
  KernelBuild build = KernelBuild::optimised;
};

struct CompiledKernel {
  std::string cubin;
  std::string log;  // registers and spills; empty for a kernel from the cache
};

// A cubin, not PTX, so that a driver older than the toolkit's minor version still loads it. Throws RunError.
CompiledKernel compile_cuda(const std::string& source, CompileTarget target, const KernelCache& cache);

}  // namespace pathfold
