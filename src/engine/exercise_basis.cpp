#include "engine/exercise_basis.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace pathfold {
namespace {

constexpr int kHighestDegree = 5;

// `factors` are the regressors of a monomial, in increasing order.
bool is_in_basis(const std::vector<int>& factors, int regressors) {
  const int last = factors.back();
  const auto degree = std::ssize(factors);
  if (last == 0) return degree <= (regressors <= 3 ? kHighestDegree : kHighestDegree - 1);
  if (last < 3) return degree <= (regressors == 2 ? 4 : 3);
  return degree == 1 || (degree == 2 && (factors[0] == 0 || factors[0] == last));
}

}  // namespace

Squashed squash(Value regressor, Value centre, Value scale) {
  // A script's variable may be NaN or infinite on paths that never read it.
  constexpr double kFurthest = 1e6;
  const Value raw = (regressor - centre) * scale;
  const Value z = select(seam(abs(raw) < kFurthest), raw, select(seam(raw > 0), kFurthest, -kFurthest));
  const Value stretch = sqrt(z * z + 1);
  return {z * reciprocal(stretch), stretch};
}

ExerciseBasis::ExerciseBasis(int regressors, int moves) : regressors_(regressors) {
  require(regressors >= 1 && regressors <= kMostRegressors && moves <= kMostMoves, "an offer has the wrong size");
  design_.inputs = first_move() + moves;
  add_monomials();
  design_.shape.deciding_terms = design_.shape.terms;
  design_.shape.linear_terms = 1 + regressors;
  add_term(-1, kIdle);
  add_hedges(moves);
  require(design_.shape.terms <= kMostTerms && design_.inputs <= kMostDesignInputs, "a basis has too many terms");
}

// By degree, so that a date with few paths can fit only the first ones.
void ExerciseBasis::add_monomials() {
  std::map<std::vector<int>, int> latest{{{}, add_term(-1, kChoosing)}};
  while (!latest.empty()) {
    std::map<std::vector<int>, int> next;
    for (const auto& [factors, term] : latest) {
      for (int regressor = factors.empty() ? 0 : factors.back(); regressor < regressors_; ++regressor) {
        std::vector<int> longer = factors;
        longer.push_back(regressor);
        if (is_in_basis(longer, regressors_)) next[longer] = add_term(term, kFirstRegressor + regressor);
      }
    }
    latest = std::move(next);
  }
}

void ExerciseBasis::add_hedges(int moves) {
  for (int move = 0; move < moves; ++move) {
    const int plain = add_term(-1, first_move() + move);
    int power = add_term(plain, kFirstRegressor);
    if (regressors_ > 1 && move < 2) add_term(plain, kFirstRegressor + 1);
    if (move > 0) continue;
    add_term(plain, kIdle);
    for (int degree = 2; degree <= 3; ++degree) power = add_term(power, kFirstRegressor);
  }
}

int ExerciseBasis::add_term(int parent, int input) {
  design_.terms.push_back({parent, input});
  return design_.shape.terms++;
}

// Horner's rule on the tree of terms: one multiply-add each.
Value ExerciseBasis::gain(std::span<const Value> coefficients, std::span<const Value> squashed) const {
  std::vector<Value> sums(coefficients.begin(), coefficients.end());
  for (int term = design_.shape.deciding_terms - 1; term > 0; --term) {
    const auto [parent, input] = design_.terms[term];
    sums[parent] += sums[term] * squashed[input - kFirstRegressor];
  }
  return sums[0];
}

std::string ExerciseBasis::name_of_term(int term) const {
  if (term == 0) return "1";
  const auto [parent, input] = design_.terms[term];
  return (parent > 0 ? name_of_term(parent) + "*u" : "u") + std::to_string(input - kFirstRegressor + 1);
}

}  // namespace pathfold
