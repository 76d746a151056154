// The parts of an adjoint, each under the choices that lead to it. Keeping the choices as long as possible keeps
// guarded code guarded, and keeps a NaN in an arm that was not taken out of the sum.
#pragma once

#include <span>
#include <vector>

#include "program/value.hpp"

namespace pathfold {

struct Branch {
  Value condition;
  bool holds = true;
  bool is_guard = false;
};

struct AdjointTerm {
  std::vector<Branch> branches;  // outermost first
  Value value;
};

// Their sum, under the branches that all share.
AdjointTerm merged(std::span<const AdjointTerm> terms);
// The same term with only its first `kept` branches: the value is 0 where the others are not taken.
AdjointTerm flattened(AdjointTerm term, std::size_t kept = 0);
// Keeps the leading branches whose conditions are single numbers and, if asked, the same on all paths.
AdjointTerm with_single_branches(AdjointTerm term, bool same_on_all_paths = false);

}  // namespace pathfold
