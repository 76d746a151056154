#include "risk/adjoint_terms.hpp"

#include <algorithm>

#include "program/builder.hpp"

namespace pathfold {
namespace {

// The sum of terms that agree on their first `depth` branches.
Value sum_below(std::vector<const AdjointTerm*> terms, std::size_t depth) {
  Value sum = 0;
  while (!terms.empty()) {
    const AdjointTerm& first = *terms.front();
    if (first.branches.size() == depth) {
      sum += first.value;
      terms.erase(terms.begin());
      continue;
    }
    const Value condition = first.branches[depth].condition;
    std::array<std::vector<const AdjointTerm*>, 2> arms;
    bool is_guard = false;
    std::erase_if(terms, [&](const AdjointTerm* term) {
      if (term->branches.size() == depth || !term->branches[depth].condition.is(condition)) return false;
      arms[term->branches[depth].holds ? 1 : 0].push_back(term);
      is_guard = is_guard || term->branches[depth].is_guard;
      return true;
    });
    sum += apply(is_guard ? Op::guard : Op::select, condition, sum_below(arms[1], depth + 1),
                 sum_below(arms[0], depth + 1));
  }
  return sum;
}

}  // namespace

AdjointTerm merged(std::span<const AdjointTerm> terms) {
  std::vector<Branch> shared = terms.front().branches;
  std::vector<const AdjointTerm*> all;
  for (const AdjointTerm& term : terms) {
    const auto is_same = [](const Branch& a, const Branch& b) {
      return a.condition.is(b.condition) && a.holds == b.holds;
    };
    shared.erase(std::ranges::mismatch(shared, term.branches, is_same).in1, shared.end());
    all.push_back(&term);
  }
  const Value sum = sum_below(std::move(all), shared.size());
  return {std::move(shared), sum};
}

AdjointTerm flattened(AdjointTerm term, std::size_t kept) {
  term.value = sum_below({&term}, kept);
  term.branches.resize(kept);
  return term;
}

AdjointTerm with_single_branches(AdjointTerm term, bool same_on_all_paths) {
  const auto first_other = std::ranges::find_if(term.branches, [&](const Branch& branch) {
    const Node* node = Builder::node_of(branch.condition);
    return node == nullptr || node->width > 1 || (same_on_all_paths && node->varies == Varies::by_path);
  });
  const auto kept = static_cast<std::size_t>(first_other - term.branches.begin());
  return flattened(std::move(term), kept);
}

}  // namespace pathfold
