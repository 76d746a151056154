#include "engine/exercise_basis.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace pathfold {
namespace {

// The regressors of a monomial, in increasing order.
using Factors = std::vector<int>;

bool is_in_basis(const Factors& factors, int regressors) {
  const int last = factors.back();
  const auto degree = std::ssize(factors);
  if (last == 0) return degree <= (regressors == 1 ? 7 : regressors <= 3 ? 5 : 4);
  if (last < 3) return degree <= (regressors == 2 ? 4 : 3);
  return degree == 1 || (degree == 2 && (factors[0] == 0 || factors[0] == last));
}

bool is_in_fine_basis(const Factors& factors, int regressors) {
  const auto degree = std::ssize(factors);
  if (regressors == 1) return degree <= 11;
  return regressors == 2 && degree <= (std::ranges::count(factors, 1) <= 1 ? 8 : 6);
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

ExerciseBasis::ExerciseBasis(int regressors, int moves, bool is_fine) : regressors_(regressors) {
  require(regressors >= 1 && regressors <= kMostRegressors && moves <= kMostMoves, "an offer has the wrong size");
  design_.inputs = first_move() + moves;
  add_monomials(is_fine);
  design_.shape.deciding_terms = design_.shape.terms;
  design_.shape.linear_terms = 1 + regressors;
  add_term(-1, kIdle);
  add_hedges(moves);
  require(design_.shape.terms <= kMostTerms && design_.inputs <= kMostDesignInputs, "a basis has too many terms");
}

ExerciseBasis ExerciseBasis::of_rules(int regressors, std::span<const ExerciseRule> rules) {
  ExerciseBasis usual(regressors, 0);
  const auto is_fine = [&](const ExerciseRule& rule) {
    return std::ssize(rule.coefficients) > usual.design().shape.deciding_terms;
  };
  return std::ranges::any_of(rules, is_fine) ? ExerciseBasis(regressors, 0, true) : usual;
}

// By degree, so that a date with few paths can fit only the first ones.
void ExerciseBasis::add_monomials(bool is_fine) {
  std::map<Factors, int> terms{{{}, add_term(-1, kChoosing)}};
  const auto add_those = [&](const auto& is_wanted) {
    for (std::size_t degree = 0; degree < terms.size(); ++degree) {
      for (const auto& [factors, term] : terms) {
        if (factors.size() != degree) continue;
        for (int regressor = factors.empty() ? 0 : factors.back(); regressor < regressors_; ++regressor) {
          Factors longer = factors;
          longer.push_back(regressor);
          if (!terms.contains(longer) && is_wanted(longer, regressors_))
            terms[longer] = add_term(term, kFirstRegressor + regressor);
        }
      }
    }
  };
  add_those(is_in_basis);
  if (is_fine) add_those(is_in_fine_basis);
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
