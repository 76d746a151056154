#include "cuda/sweep_source.hpp"

#include <fmt/core.h>

#include "cuda/sweep_arguments.hpp"

namespace pathfold {

static_assert(Design::kMostTerms <= kMostSweepTerms);

std::string sweep_source(const Design& design, Precision precision) {
  require(design.inputs <= kMostSweepInputs, "a design has too many inputs");
  std::string products;
  for (std::size_t term = 0; term < design.terms.size(); ++term) {
    const auto [parent, input] = design.terms[term];
    products += fmt::format("  terms[{}] = {} * inputs[{}];\n", term,
                            parent < 0 ? "root" : fmt::format("terms[{}]", parent), input);
  }
  return fmt::format(R"(#define PATHFOLD_SINGLE {:d}
namespace pathfold {{
constexpr int kInputs = {}, kTerms = {}, kDecidingTerms = {}, kWeight = {}, kStopValue = {};
__device__ __forceinline__ void make_terms(double (&terms)[kTerms], const double (&inputs)[kInputs], double root) {{
{}}}
}}  // namespace pathfold
#include "cuda/device/sweep_paths.cuh"
)",
                     precision == Precision::single, design.inputs, design.terms.size(), design.deciding_terms,
                     Design::kWeight, Design::kStopValue, products);
}

}  // namespace pathfold
