#include "cuda/compatibility.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pathfold {

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

// Machine code runs on its own major architecture, at the same or a later minor one.
std::optional<int> target_architecture(int gpu_architecture, const CompilerFacts& compiler) {
  std::optional<int> best;
  for (const int known : compiler.architectures) {
    if (known / 10 == gpu_architecture / 10 && known <= gpu_architecture) best = std::max(best.value_or(0), known);
  }
  return best;
}

std::string describe_mismatch(const Installation& installation) {
  const auto& [driver, toolkit, gpu, compiler] = installation;
  if (driver / 1000 < toolkit / 1000) {
    return fmt::format(
        "the NVIDIA driver supports CUDA up to {}, but Pathfold was built with CUDA {}; update the driver, or "
        "build with a CUDA {} toolkit",
        version_text(driver), version_text(toolkit), driver / 1000);
  }
  if (compiler.version == 0) {
    return fmt::format(
        "NVRTC, which compiles the kernels, was not found (libnvrtc.so.{0}); load a CUDA {0} module, or put its "
        "library folder on LD_LIBRARY_PATH",
        toolkit / 1000);
  }
  if (target_architecture(gpu, compiler)) return "";
  const bool is_too_old =
      std::ranges::all_of(compiler.architectures, [&](int known) { return known > installation.gpu_architecture; });
  return fmt::format("CUDA {} cannot compile for this GPU (sm_{}), which is too {} for it; build with {} toolkit",
                     version_text(compiler.version), gpu, is_too_old ? "old" : "new",
                     is_too_old ? "an older" : "a newer");
}

}  // namespace pathfold
