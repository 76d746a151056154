#include "cuda/sweep_source.hpp"

#include <fmt/format.h>

namespace pathfold {

std::string sweep_source(const Design& design) {
  std::vector<std::string> terms;
  for (const auto [parent, input] : design.terms) terms.push_back(fmt::format("{{{}, {}}}", parent, input));
  return fmt::format(R"(#include "exec/date_fit.hpp"
namespace pathfold {{
constexpr FitShape kShape{{{}, {}, {}}};
constexpr int kInputs = {};
constexpr DesignTerm kDesign[] = {{{}}};
}}  // namespace pathfold
#include "cuda/device/sweep_paths.cuh"
)",
                     design.shape.terms, design.shape.deciding_terms, design.shape.linear_terms, design.inputs,
                     fmt::join(terms, ", "));
}

}  // namespace pathfold
